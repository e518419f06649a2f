/**
 * The audit log belongs to no session, so it outlives them. An entry is found by its type, its session and its actor's
 * name through indexes of its own row. `audit_keys` has the rest: its actor's person, and whoever may read it.
 */
import { sql } from "kysely";
import { type Arguments, type AuditCall, type AuditHead, type AuditRequest, LIMITS } from "../contract/mod.ts";
import { NO_HASH } from "../support/audit-hash.ts";
import { sha256 } from "../support/ids.ts";
import { ownInbox } from "./addresses.ts";
import { asStored, insertChained, type UnplacedRow } from "./audit-chain.ts";
import { type BlobRef, isRef } from "./blob-format.ts";
import { startOfBlob } from "./blob-reader.ts";
import { insertRows } from "./compiled.ts";
import { type AdvancedHead, advanceHead, inboxHead } from "./head.ts";
import type { AuditRow } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

/** An entry that is about to be written. Its `arguments` may refer to a blob of its session. */
export interface NewAuditEntry
  extends Partial<Omit<AuditRow, "seq" | "at" | "arguments" | "call" | "request" | "hash">> {
  /** `describe` is called at the end of the change, which has by then read most of what that needs. */
  call?: { id: string; describe(): Promise<AuditCall> };
  /** Is called at the end of the change too. */
  request?(): Promise<AuditRequest>;
  type: AuditRow["type"];
  arguments?: Arguments | BlobRef | null;
  /** The inboxes whose readers may read it, besides its actor and every admin. */
  readers?: readonly string[];
}

/** A name is written as JSON, since a token's may hold any character. */
export const AUDIT_KEY = {
  actor: (name: string) => `actor:${JSON.stringify(name)}`,
  reader: (name: string) => `reader:${JSON.stringify(name)}`,
};

function keysOf({ actor, readers = [] }: NewAuditEntry): Set<string> {
  const keys = new Set(readers.map(AUDIT_KEY.reader));
  if (actor?.person) keys.add(AUDIT_KEY.actor(actor.person));
  if (actor?.person_id) keys.add(AUDIT_KEY.reader(ownInbox(actor.person_id)));
  return keys;
}

function cut(text: string): string {
  return text.slice(0, LIMITS.auditChars).toWellFormed();
}

async function keptArguments(db: Db, { arguments: given }: NewAuditEntry): Promise<Arguments | null> {
  if (!given) return null;
  if (isRef(given)) return { truncated: cut(await startOfBlob(db, given)), sha256: given.hash };
  const json = JSON.stringify(given);
  return json.length > LIMITS.auditChars ? { truncated: cut(json), sha256: sha256(json) } : given;
}

/** Drops its longest fields until it fits. A part of a command would be judged wrongly, so none is shortened. */
function keptCall(call: AuditCall): AuditCall {
  if (JSON.stringify(call).length <= LIMITS.auditChars) return call;
  const sizes = Object.entries(call).map(([name, value]) => ({ name, size: JSON.stringify(value)?.length ?? 0 }));
  const { name } = sizes.reduce((longest, field) => field.size > longest.size ? field : longest);
  return keptCall({ ...call, [name]: undefined, cut: [...call.cut ?? [], name] });
}

/** A member is shown an entry's hash but not its metadata, and could otherwise try guesses until the hash fits. */
function salted(call: AuditCall): AuditCall {
  if (!call.metadata) return call;
  return {
    ...call,
    salt: crypto.getRandomValues(new Uint8Array(16)).toBase64({ alphabet: "base64url", omitPadding: true }),
  };
}

type WriteAudit = (head: AdvancedHead | undefined) => Promise<void>;

/**
 * Does all the reading that `entries` need, and gives the function that writes them once the head has been advanced.
 */
export async function prepareAudit(db: Db, entries: readonly NewAuditEntry[]): Promise<WriteAudit> {
  const rows: UnplacedRow[] = [];
  const keys: Tables["audit_keys"][] = [];
  for (const [position, entry] of entries.entries()) {
    const seq = entries.length - 1 - position;
    rows.push({
      type: entry.type,
      actor: entry.actor ?? null,
      actor_key: entry.actor ? AUDIT_KEY.actor(entry.actor.name) : null,
      session_id: entry.session_id ?? null,
      request_id: entry.request_id ?? null,
      tool: entry.tool || null,
      arguments: await keptArguments(db, entry),
      decision: entry.decision ?? null,
      reason: entry.reason ? cut(entry.reason) : null,
      surface: entry.surface ?? null,
      rule: entry.rule ? cut(entry.rule) : null,
      policy: entry.policy ?? null,
      call: entry.call ? salted(keptCall(await entry.call.describe())) : null,
      request: await entry.request?.() ?? null,
      call_id: entry.call?.id ?? null,
    });
    for (const key of keysOf(entry)) keys.push({ key, seq });
  }
  return async (head) => {
    await insertChained(db, rows.map(asStored), head);
    await insertRows(db, "audit_keys", keys, { seq: "audit_seq" });
  };
}

/** For a write that is no change to a log. Do this last in it, since it holds up other writers until the commit. */
export async function appendAudit(db: Db, now: number, entries: readonly NewAuditEntry[]): Promise<void> {
  const write = await prepareAudit(db, entries);
  await write(await advanceHead(db, now, { entries: entries.length }));
}

/** The number is the head's own count, so it still shows entries that were cut from the end of the log. */
export async function auditHead(db: Db): Promise<AuditHead> {
  const { audit_seq: seq } = await inboxHead(db);
  const newest = await db.selectFrom("audit").select("hash").where("seq", "=", seq).executeTakeFirst();
  return { seq, hash: newest?.hash ?? NO_HASH };
}

/** When the session was sent the prompt that is `count` from its last. */
export async function timeOfEarlierPrompt(db: Db, sessionId: string, count: number): Promise<number | undefined> {
  const entry = await db.selectFrom("audit").select("at").where("session_id", "=", sessionId)
    .where(sql`type || ''`, "=", "prompt_sent").orderBy("seq", "desc").limit(1).offset(count - 1).executeTakeFirst();
  return entry?.at;
}

/** The ids of the people whose yes to a request the log has. */
export async function auditedVoters(db: Db, sessionId: string, requestId: string): Promise<Set<string | undefined>> {
  const entries = await db.selectFrom("audit").select("actor").where("session_id", "=", sessionId)
    .where("request_id", "=", requestId).where(sql`type || ''`, "=", "vote").where("decision", "=", "allow").execute();
  return new Set(entries.map(({ actor }) => actor?.person_id));
}

/** Lets more people read what the log already has about a request that has come to be addressed to them. */
export async function addAuditReaders(db: Db, sessionId: string, requestId: string, names: string[]): Promise<void> {
  const entries = await db.selectFrom("audit").select("seq").where("session_id", "=", sessionId).where(
    "request_id",
    "=",
    requestId,
  ).execute();
  if (names.length === 0) return;
  for (const { seq } of entries) {
    await db.insertInto("audit_keys").values(names.map((name) => ({ key: AUDIT_KEY.reader(name), seq })))
      .onConflict((it) => it.doNothing()).execute();
  }
}
