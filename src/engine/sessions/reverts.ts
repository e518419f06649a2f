import {
  type Actor,
  type ChangeStatus,
  type Extent,
  invalid,
  Problem,
  type Revert,
  type RevertOptions,
  type Unrevert,
} from "../../contract/mod.ts";
import { audit } from "../../inbox/audit.ts";
import type { Change } from "../../store/change.ts";
import { findPersonById } from "../../store/people.ts";
import type { SessionRow, TurnRow } from "../../store/rows.ts";
import { getSession } from "../../store/sessions.ts";
import { getTurn } from "../../store/turns.ts";
import { isInside } from "../../support/files.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import { NoRoom } from "../../tools/changes/contents.ts";
import { type Commit, type Moving, revertFiles, unrevertFiles } from "../../tools/changes/moves.ts";
import { type NetChanges, netChanges } from "../../tools/changes/net-changes.ts";
import { ChangedSince, InTheWay, SnapshotLost } from "../../tools/changes/restore.ts";
import { readReverted, type Reverted } from "../../tools/changes/reverted.ts";
import type { Engine } from "../engine.ts";
import { tellModel } from "../state/pending-messages.ts";
import { extentOf } from "./changes.ts";

const FILES_TOLD = 100;
const UNDONE = { added: "removed", modified: "as it was before", deleted: "back" };
const REDONE = { added: "back", modified: "as you left it", deleted: "removed" };

/** How a revert, and the undoing of one, say why they were refused. */
const REFUSALS = {
  revert: {
    code: "not_reverted",
    nothing: "nothing was reverted",
    since: "the turn wrote it",
    advice: "Revert later turns first, or keep what has changed and revert the others.",
  },
  unrevert: {
    code: "not_unreverted",
    nothing: "the revert was not undone",
    since: "it was reverted",
    advice: "Undo later reverts first, or keep what has changed and undo the revert of the others.",
  },
};

interface File {
  path: string;
  status: ChangeStatus;
}

type LockedTurn = Moving & Disposable & { session: SessionRow; turn: TurnRow; changes: NetChanges };

async function lockTurn({ store, toolbox: { snapshots } }: Engine, sessionId: string, id: string): Promise<LockedTurn> {
  const read = (): Promise<[SessionRow, TurnRow]> =>
    store.read(async (db) => [await getSession(db, sessionId), await getTurn(db, sessionId, id)]);
  await read(); // The lock makes a folder, which must not be done for an id that names nothing.
  using held = new DisposableStack();
  const { archive } = held.use(await snapshots.lock(sessionId));
  const [session, turn] = await read();
  const changes = await netChanges(archive.records((turnId) => turnId === id));
  // The database has the last word: it may have been restored from before the revert.
  const reverted = turn.reverted_at === null ? { files: [], folders: [] } : readReverted(archive, id);
  const { workspace } = session;
  return Object.assign(held.move(), { snapshots, archive, workspace, session, turn, changes, reverted });
}

/** `paths` are only ever compared with what the turn changed, as it was listed, so they can lead nowhere else. */
function chosen<T extends File>({ redactor }: Engine, files: T[], paths: string[] | undefined): T[] {
  if (!paths) return files;
  const byName = Map.groupBy(files, ({ path }) => redactor.redact(path));
  const unknown = paths.findIndex((path) => !byName.has(path));
  if (unknown < 0) return [...new Set(paths)].sort().flatMap((path) => byName.get(path)!);
  throw invalid(`paths[${unknown}]`, `${JSON.stringify(paths[unknown])} is not in the turn's list of changes`);
}

function shown({ redactor }: Engine, files: File[]): File[] {
  return files.map(({ path, status }) => ({ path: redactor.redact(path), status }));
}

function listed(files: File[], words: Record<ChangeStatus, string>): string[] {
  const lines = files.slice(0, FILES_TOLD).map(({ path, status }) => `- ${JSON.stringify(path)} is ${words[status]}`);
  return files.length > FILES_TOLD ? [...lines, `- and ${files.length - FILES_TOLD} more`] : lines;
}

function changesOf({ prompt }: TurnRow): string {
  return `changes to files that you made for the prompt ${JSON.stringify(oneLine(prompt, 200))}`;
}

function revertNotice(turn: TurnRow, files: File[], kept: File[], { note, omitted }: Extent): string {
  const left = [...kept, ...omitted].flatMap(({ path }) => path ?? []).slice(0, FILES_TOLD);
  return [
    `The user reverted ${kept.length > 0 ? "some of the" : "the"} ${changesOf(turn)}.`,
    ...listed(files, UNDONE),
    ...left.length > 0 ? [`These were not put back: ${JSON.stringify(left)}.`] : [],
    note ?? "Commits, branches and git's index are as you left them.",
    "Read a file again before you edit it, and do not redo these changes unless you are asked to.",
  ].join("\n");
}

function unrevertNotice(turn: TurnRow, files: File[]): string {
  const first = `The user undid their revert of these ${changesOf(turn)}.`;
  return [first, ...listed(files, REDONE), "Read a file again before you edit it."].join("\n");
}

function requireIdle({ active_turn_id }: Readonly<SessionRow>): void {
  if (active_turn_id === null) return;
  const detail = "The session has a turn that has not ended, and may be using the files. Wait for it, or cancel it.";
  throw new Problem(409, "turn_active", detail, { turn_id: active_turn_id });
}

/** A member's session writes only in their folders, and an admin may have taken one away since the turn. */
async function requireOwnersFolder({ store }: Engine, { confined, owner, workspace }: SessionRow): Promise<void> {
  if (!confined) return;
  const person = owner === null ? undefined : await store.read((db) => findPersonById(db, owner));
  if (person?.folders.some((folder) => isInside(workspace, folder))) return;
  throw new Problem(
    403,
    "forbidden",
    `${workspace} is not in the folders of the session's owner, so it is left alone.`,
  );
}

/** The Problem for what stopped a move, or else `error` itself. */
function refusal({ redactor }: Engine, error: unknown, direction: keyof typeof REFUSALS): unknown {
  const { code, nothing, since, advice } = REFUSALS[direction];
  const message = redactor.redact(messageOf(error));
  if (error instanceof ChangedSince) {
    const paths = error.paths.map((path) => redactor.redact(path));
    const detail = `${message} since ${since}, so ${nothing}.${error instanceof InTheWay ? "" : ` ${advice}`}`;
    return new Problem(409, "changed_since", detail, { path: paths[0], paths });
  }
  if (error instanceof SnapshotLost) {
    return new Problem(409, "snapshot_lost", `${message}, so ${nothing}.`, { path: redactor.redact(error.path) });
  }
  const isFileError = error instanceof Error && "code" in error && /^E[A-Z]+$/.test(String(error.code));
  if (!isFileError && !(error instanceof NoRoom)) return error;
  return new Problem(409, code, `A file could not be written, so ${nothing}: ${message}`);
}

/** The commit of a move. `tell` adds its event, its audit entry and its notice. */
function commitOf(
  { scheduler }: Engine,
  { session, turn }: LockedTurn,
  tell: (change: Change, set_aside: string | undefined, outcome: Reverted) => Promise<void>,
): Commit {
  return (set_aside, outcome) =>
    scheduler.change(session.id, async (change) => {
      // A turn that began meanwhile has seen the files half put back.
      requireIdle(change.session);
      // It must differ from the last, since that is how the next server knows of this commit after a crash.
      const later = Math.max(change.now, (turn.reverted_at ?? 0) + 1);
      change.updateTurn(turn.id, { reverted_at: outcome.files.length > 0 ? later : null });
      await tell(change, set_aside ?? undefined, outcome);
    });
}

/** Safe to repeat: files that are reverted already give the same reply, and are not touched. */
export async function revertTurn(
  engine: Engine,
  sessionId: string,
  turn_id: string,
  { paths }: RevertOptions,
  actor: Actor,
): Promise<Revert> {
  using locked = await lockTurn(engine, sessionId, turn_id);
  const { session, turn, changes, reverted } = locked;
  if (turn.reverted_at === null) requireIdle(session);
  const wanted = chosen(engine, changes.files, paths);
  const extent = extentOf(engine, session, changes);
  const reply = { turn_id, files: shown(engine, wanted), ...extent };
  const done = new Set(reverted.files.map(({ path }) => path));
  const files = wanted.filter(({ path }) => !done.has(path));
  const names = new Set(wanted.map(({ path }) => path));
  if (files.length === 0) {
    return { ...reply, set_aside: reverted.files.findLast(({ path }) => names.has(path))?.set_aside ?? null };
  }

  requireIdle(session);
  await requireOwnersFolder(engine, session);
  const kept = changes.files.filter(({ path }) => !done.has(path) && !names.has(path));
  const commit = commitOf(engine, locked, async (change, set_aside) => {
    change.emit("turn_reverted", turn_id, { files: files.length, by: actor, set_aside });
    const logged = { turn_id, ...set_aside && { set_aside }, files: shown(engine, files).map(({ path }) => path) };
    audit(change, { type: "turn_reverted", actor, arguments: logged });
    await tellModel(change, engine.redactor.redact(revertNotice(turn, files, kept, extent)));
  });
  try {
    return { ...reply, set_aside: await revertFiles(locked, files, commit) };
  } catch (error) {
    throw refusal(engine, error, "revert");
  }
}

/** Undoes all of a turn's reverts. Safe to repeat: a file that is not reverted is neither listed nor touched. */
export async function unrevertTurn(
  engine: Engine,
  sessionId: string,
  turn_id: string,
  { paths }: RevertOptions,
  actor: Actor,
): Promise<Unrevert> {
  using locked = await lockTurn(engine, sessionId, turn_id);
  const { session, turn, changes, reverted } = locked;
  const revertedAt = new Map(reverted.files.map((file) => [file.path, file]));
  const files = chosen(engine, changes.files, paths).flatMap(({ path }) => revertedAt.get(path) ?? []);
  const reply = { turn_id, files: shown(engine, files) };
  if (files.length === 0) return { ...reply, set_aside: null };

  requireIdle(session);
  await requireOwnersFolder(engine, session);
  const commit = commitOf(engine, locked, async (change, set_aside, outcome) => {
    const still_reverted = outcome.files.length;
    change.emit("turn_unreverted", turn_id, { files: files.length, by: actor, set_aside, still_reverted });
    const logged = { turn_id, ...set_aside && { set_aside }, files: reply.files.map(({ path }) => path) };
    audit(change, { type: "turn_unreverted", actor, arguments: logged });
    await tellModel(change, engine.redactor.redact(unrevertNotice(turn, files)));
  });
  try {
    return { ...reply, set_aside: await unrevertFiles(locked, files, commit) };
  } catch (error) {
    throw refusal(engine, error, "unrevert");
  }
}
