/**
 * A thread is the session of outside requests. It has no turns, but it gives them all that hangs from a session: a lock,
 * a log, timers, deliveries and retention.
 */
import { type Actor, Problem } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import { hasPending } from "../../store/outside.ts";
import type { SessionRow } from "../../store/rows.ts";
import { UNUSED_SESSION } from "../../store/sessions.ts";
import { sha256 } from "../../support/ids.ts";

/** Who files a request. Keys, threads and the limit on pending requests belong to the token. */
export interface Filer {
  tokenId: string;
  actor: Actor;
  /** Who gets its requests, unless they name their own approvers. */
  addressees?: string[];
}

export function newThread(id: string, { tokenId, actor }: Filer, name: string | undefined, now: number): SessionRow {
  return {
    id,
    ...UNUSED_SESSION,
    approval_mode: "ask",
    unattended: [],
    model: null,
    scripted: 0,
    workspace: "",
    title: name ?? null,
    owner: actor.person ?? null,
    filed_by: tokenId,
    thread_hash: name === undefined ? null : sha256(JSON.stringify([tokenId, name])),
    created_at: now,
    updated_at: now,
  };
}

export function isThread({ filed_by }: Pick<SessionRow, "filed_by">): boolean {
  return filed_by !== null;
}

/** `what` completes "It takes no …". */
export function refuseThread(session: Pick<SessionRow, "filed_by">, what: string): void {
  if (isThread(session)) {
    throw new Problem(409, "is_thread", `This is a thread of outside requests. It takes no ${what}.`);
  }
}

/** A thread waits while it has a pending request. That shows the request in its stream, and keeps retention away. */
export async function settleThread(change: Change): Promise<void> {
  change.updateSession({ status: await hasPending(change.db, change.session.id) ? "waiting" : "idle" });
}
