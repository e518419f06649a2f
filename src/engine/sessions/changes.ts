import {
  type Actor,
  type ChangePage,
  type ChangesQuery,
  type Extent,
  type Omission,
  Problem,
  type Revert,
} from "../../contract/mod.ts";
import { audit } from "../../inbox/audit.ts";
import { findPerson } from "../../store/people.ts";
import type { SessionRow, TurnRow } from "../../store/rows.ts";
import { getSession } from "../../store/sessions.ts";
import { getTurn, revertedTurnIds } from "../../store/turns.ts";
import { isInside } from "../../support/files.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import { findGit } from "../../tools/changes/coverage.ts";
import { pageOfDiffs } from "../../tools/changes/diffs.ts";
import { type NetChange, netChanges } from "../../tools/changes/net-changes.ts";
import { planRevert } from "../../tools/changes/restore.ts";
import type { Engine } from "../engine.ts";
import { tellModel } from "../state/pending-messages.ts";

const FILES_TOLD = 100;
const UNDONE = { added: "removed", modified: "as it was before", deleted: "back" };

function extentOf({ redactor }: Engine, { workspace, confined }: SessionRow, omissions: Omission[]): Extent {
  const git = findGit(workspace, Boolean(confined));
  const omitted = omissions.map(({ path, reason }) => ({
    path: path && redactor.redact(path),
    reason: redactor.redact(reason),
  }));
  return "note" in git
    ? { covers: "file_tools", note: git.note, omitted }
    : { covers: "commands", note: null, omitted };
}

/** Those of one turn, whether or not it was reverted; or those of all the session's turns that were not. */
export async function listChanges(engine: Engine, sessionId: string, query: ChangesQuery): Promise<ChangePage> {
  const { store, redactor, toolbox: { snapshots } } = engine;
  const { turn_id, limit, cursor } = query;
  const first = Number(cursor ?? "");
  if (!Number.isSafeInteger(first)) throw new Problem(400, "bad_cursor", "cursor: is not a cursor from next_cursor");
  const { session, reverted } = await store.read(async (db) => {
    const session = await getSession(db, sessionId);
    if (turn_id) await getTurn(db, sessionId, turn_id);
    return { session, reverted: await revertedTurnIds(db, sessionId) };
  });
  const archive = snapshots.archiveOf(sessionId);
  const { files, omitted } = await netChanges(
    archive.records((id) => turn_id ? id === turn_id : !reverted.includes(id)),
  );
  const { items, next_cursor } = await pageOfDiffs(files, { first, limit }, archive, redactor.values);
  const shown = items.map((item) => ({ ...item, path: redactor.redact(item.path), diff: redactor.redact(item.diff) }));
  return { items: shown, next_cursor, ...extentOf(engine, session, omitted) };
}

function notice({ prompt }: TurnRow, files: NetChange[], { note, omitted }: Extent): string {
  const listed = files.slice(0, FILES_TOLD).map(({ path, status }) => `- ${JSON.stringify(path)} is ${UNDONE[status]}`);
  const left = omitted.flatMap(({ path }) => path ?? []).slice(0, FILES_TOLD);
  return [
    `The user reverted the changes to files that you made for the prompt ${JSON.stringify(oneLine(prompt, 200))}.`,
    ...listed,
    files.length > FILES_TOLD && `- and ${files.length - FILES_TOLD} more`,
    left.length > 0 && `These were not put back: ${JSON.stringify(left)}.`,
    note ?? "Commits, branches and git's index are as you left them.",
    "Read a file again before you edit it, and do not redo these changes unless you are asked to.",
  ].filter(Boolean).join("\n");
}

function requireIdle({ active_turn_id }: Readonly<SessionRow>): void {
  if (active_turn_id === null) return;
  const detail = "The session has a turn that has not ended, and may be using the files. Wait for it, or cancel it.";
  throw new Problem(409, "turn_active", detail, { turn_id: active_turn_id });
}

/** A member's session writes only in their folders, and an admin may have taken one away since the turn. */
async function requireOwnersFolder({ store }: Engine, { confined, owner, workspace }: SessionRow): Promise<void> {
  if (!confined) return;
  const person = owner === null ? undefined : await store.read((db) => findPerson(db, owner));
  if (person?.folders.some((folder) => isInside(workspace, folder))) return;
  throw new Problem(
    403,
    "forbidden",
    `${workspace} is not in the folders of the session's owner, so it is left alone.`,
  );
}

/** Safe to repeat: a turn that has been reverted gives the same reply, and nothing is touched. */
export async function revertTurn(engine: Engine, sessionId: string, turnId: string, actor: Actor): Promise<Revert> {
  const { store, scheduler, redactor, toolbox: { snapshots } } = engine;
  const read = (): Promise<[SessionRow, TurnRow]> =>
    store.read(async (db) => [await getSession(db, sessionId), await getTurn(db, sessionId, turnId)]);
  await read(); // The lock makes a folder, which must not be done for an id that names nothing.
  using _lock = await snapshots.lock(sessionId);
  const [session, turn] = await read();
  if (turn.reverted_at === null) requireIdle(session);
  const archive = snapshots.archiveOf(sessionId);
  const { files, omitted } = await netChanges(archive.records((id) => id === turnId));
  const extent = extentOf(engine, session, omitted);
  const undone = files.map(({ path, status }) => ({ path: redactor.redact(path), status }));
  const reply = { turn_id: turnId, files: undone, ...extent };
  if (turn.reverted_at !== null || files.length === 0) return reply;

  await requireOwnersFolder(engine, session);
  const { workspace } = session;
  const commit = (): Promise<void> =>
    scheduler.change(sessionId, async (change) => {
      // A turn that began meanwhile has seen the files half put back.
      requireIdle(change.session);
      await change.updateTurn(turnId, { reverted_at: change.now });
      change.emit("turn_reverted", turnId, { files: files.length, by: actor });
      audit(change, {
        type: "turn_reverted",
        actor,
        arguments: { turn_id: turnId, files: undone.map(({ path }) => path) },
      });
      await tellModel(change, redactor.redact(notice(turn, files, extent)));
    });
  try {
    const steps = await planRevert(workspace, files, archive);
    await snapshots.revert(sessionId, { turn_id: turnId, workspace, steps }, commit);
  } catch (error) {
    const isFileError = error instanceof Error && "code" in error && /^E[A-Z]+$/.test(String(error.code));
    if (!isFileError) throw error;
    throw new Problem(409, "not_reverted", `The turn was not reverted: ${redactor.redact(messageOf(error))}`);
  }
  return reply;
}
