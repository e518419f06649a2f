import { type ChangedFile, type ChangePage, type ChangesQuery, type Extent, Problem } from "../../contract/mod.ts";
import type { SessionRow } from "../../store/rows.ts";
import { getSession } from "../../store/sessions.ts";
import { getTurn, revertedTurnIds } from "../../store/turns.ts";
import type { Archive, CallRecord } from "../../tools/changes/archive.ts";
import { findGit } from "../../tools/changes/coverage.ts";
import { pageOfDiffs } from "../../tools/changes/diffs.ts";
import { type NetChanges, netChanges } from "../../tools/changes/net-changes.ts";
import { readReverted } from "../../tools/changes/reverted.ts";
import type { Engine } from "../engine.ts";

/** What held when a command ran outranks what holds now, since the command itself may have run `git init`. */
export function extentOf({ redactor }: Engine, { workspace, confined }: SessionRow, changes: NetChanges): Extent {
  const git = findGit(workspace, Boolean(confined));
  const note = changes.note ?? ("note" in git ? git.note : null);
  const omitted = changes.omitted.map(({ path, reason }) => ({
    path: path && redactor.redact(path),
    reason: redactor.redact(reason),
  }));
  return { covers: note === null ? "commands" : "file_tools", note, omitted };
}

/** The records of all turns, less the files that are reverted. */
async function* standingRecords(archive: Archive, revertedTurns: string[]): AsyncGenerator<CallRecord> {
  const pathsOf = (turnId: string): Set<string> => new Set(readReverted(archive, turnId).files.map(({ path }) => path));
  const revertedIn = new Map(revertedTurns.map((turnId) => [turnId, pathsOf(turnId)]));
  for await (const { turnId, ...record } of archive.records(() => true)) {
    yield { ...record, steps: record.steps.filter(({ path }) => !revertedIn.get(turnId)?.has(path)) };
  }
}

/** Those of one turn, whether or not they were reverted; or all those of the session that were not. */
export async function listChanges(engine: Engine, sessionId: string, query: ChangesQuery): Promise<ChangePage> {
  const { store, redactor, toolbox: { snapshots } } = engine;
  const { turn_id, limit, cursor } = query;
  const first = Number(cursor ?? "");
  if (!Number.isSafeInteger(first)) throw new Problem(400, "bad_cursor", "cursor: is not a cursor from next_cursor");
  const { session, revertedTurns } = await store.read(async (db) => {
    const session = await getSession(db, sessionId);
    if (turn_id) await getTurn(db, sessionId, turn_id);
    return { session, revertedTurns: await revertedTurnIds(db, sessionId) };
  });
  const archive = await snapshots.open(sessionId);
  const changes = await netChanges(
    turn_id ? archive.records((id) => id === turn_id) : standingRecords(archive, revertedTurns),
  );
  const reverted = turn_id && revertedTurns.includes(turn_id) ? readReverted(archive, turn_id).files : [];
  const revertedPaths = new Set(reverted.map(({ path }) => path));
  const { items, next_cursor } = await pageOfDiffs(changes.files, { first, limit }, archive, redactor.values);
  const shown = items.map((item): ChangedFile => ({
    ...item,
    path: redactor.redact(item.path),
    diff: redactor.redact(item.diff),
    ...revertedPaths.has(item.path) && { reverted: true },
  }));
  const page: ChangePage = { items: shown, next_cursor, ...extentOf(engine, session, changes) };
  if (reverted.length === 0) return page;
  const set_aside = [...new Set(reverted.flatMap((file) => file.set_aside ?? []))];
  return { ...page, reverted: { whole: reverted.length === changes.files.length, set_aside } };
}

/** The turns whose list of changes is not empty, whether or not they were reverted. */
export async function changingTurnIds({ store, toolbox }: Engine, sessionId: string): Promise<string[]> {
  await store.read((db) => getSession(db, sessionId));
  const archive = await toolbox.snapshots.open(sessionId);
  const ids: string[] = [];
  for (const [id, records] of Map.groupBy(await Array.fromAsync(archive.records(() => true)), (it) => it.turnId)) {
    const { files, omitted } = await netChanges(records);
    if (files.length + omitted.length > 0) ids.push(id);
  }
  return ids;
}
