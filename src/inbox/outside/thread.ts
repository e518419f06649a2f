/** A thread is the log of outside requests. The API shows it as a session that takes no prompts. */
import { type Actor, Problem } from "../../contract/mod.ts";
import type { ChangeWork } from "../../store/change.ts";
import { Conflict } from "../../store/database.ts";
import { EMPTY_LOG, findThreadId } from "../../store/logs.ts";
import type { LogRow, SessionRow } from "../../store/rows.ts";
import { asSession, isThread } from "../../store/sessions.ts";
import type { Store } from "../../store/store.ts";
import { sha256 } from "../../support/ids.ts";

/** Who files a request. Keys, threads and the limit on pending requests belong to the token. */
export interface Filer {
  tokenId: string;
  actor: Actor;
  /** Who gets its requests, unless they name their own approvers. */
  addressees?: string[];
  callbackPrefix?: string | null;
}

function hashOf({ tokenId }: Filer, name: string | undefined): string | null {
  return name === undefined ? null : sha256(JSON.stringify([tokenId, name]));
}

export function newThread(id: string, filer: Filer, name: string | undefined, now: number): SessionRow {
  return asSession({
    id,
    ...EMPTY_LOG,
    title: name ?? null,
    owner: filer.actor.person_id ?? null,
    owner_name: filer.actor.person ?? null,
    filed_by: filer.tokenId,
    thread_hash: hashOf(filer, name),
    created_at: now,
    updated_at: now,
  });
}

/**
 * Changes the filer's thread of that name, and makes it in the same commit if there is none. One without a name is new.
 */
export async function changeThread<T>(
  store: Store,
  filer: Filer,
  name: string | undefined,
  work: ChangeWork<T>,
): Promise<T> {
  const hash = hashOf(filer, name);
  const find = async (): Promise<string | undefined> =>
    hash === null ? undefined : await store.peek((db) => findThreadId(db, hash));
  // Another filing may make the thread first, or it may be deleted once it has been found.
  for (let found = await find();; found = await find()) {
    const id = found ?? store.newId("ses");
    const create = found ? undefined : (now: number): SessionRow => newThread(id, filer, name, now);
    try {
      const done = await store.commit({ id, create, actor: filer.actor }, work);
      if (done) return done.value;
    } catch (error) {
      if (!(error instanceof Conflict) || found || !await find()) throw error;
    }
  }
}

/** `what` completes "It takes no …". */
export function refuseThread(log: Pick<LogRow, "filed_by">, what: string): void {
  if (isThread(log)) throw new Problem(409, "is_thread", `This is a thread of outside requests. It takes no ${what}.`);
}
