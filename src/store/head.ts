/**
 * The one row that numbers the events of all requests and the entries of the audit log, without gaps and in the order
 * of their commits. Whoever advances it holds its lock until the commit. So that comes last in a write, and nothing
 * after it waits for a reply: the rows that follow take their numbers from it inside the database.
 */
import { sql, SqliteAdapter } from "kysely";
import { compiled, compiledWrite } from "./compiled.ts";
import { undersideOf } from "./drivers/driver.ts";
import type { Db, Tables } from "./schema.ts";

/** Commits take their time before they take their turn, and the clocks of machines differ a little. */
export const MOST_SKEW_MS = 60_000;

// The times of entries rise with their numbers, which lets a span of time be searched as a span of numbers. A clock
// that has been set back begins a new stretch of the log, within which they rise again.
const advance = compiledWrite((db, events: number, revisions: number, entries: number, now: number, ahead: number) =>
  db.updateTable("inbox_head").set({
    seq: sql`seq + ${events}`,
    revisions: sql`revisions + ${revisions}`,
    audit_seq: sql`audit_seq + ${entries}`,
    audit_stretch: sql`audit_stretch + case when audit_at > ${ahead} then 1 else 0 end`,
    audit_at: sql`case when audit_at between ${now} and ${ahead} then audit_at else ${now} end`,
  }).returning("seq").$if(
    undersideOf(db).dialect.createAdapter() instanceof SqliteAdapter,
    (update) =>
      update.returning(["audit_seq", "audit_at", "audit_stretch"])
        .returning(sql`(select hash from audit where audit.seq = audit_seq - ${entries})`.as("previous_hash")),
  )
);

export interface Advance {
  events?: number;
  /** Whether requests changed in a way that no event reports. */
  isRevised?: boolean;
  entries?: number;
  /** Is given the number of the last event, by the time of the commit. */
  onNumbered?(seq: number): void;
}

export interface AdvancedHead extends Pick<Tables["inbox_head"], "seq" | "audit_seq" | "audit_at" | "audit_stretch"> {
  /** That of the audit entry before this commit's. */
  previous_hash: string | null;
}

/** Gives the head on libSQL, which runs each statement at once. PostgreSQL has not been sent it yet. */
export async function advanceHead(
  db: Db,
  now: number,
  { events = 0, isRevised, entries = 0, onNumbered }: Advance,
): Promise<AdvancedHead | undefined> {
  let head: AdvancedHead | undefined;
  const onRows = ([row]: unknown[]): void => {
    head = row as AdvancedHead;
    onNumbered?.(head.seq);
  };
  await advance(db, { role: "head", onRows }, events, isRevised ? 1 : 0, entries, now, now + MOST_SKEW_MS);
  return head;
}

const headRow = compiled((db) => db.selectFrom("inbox_head").selectAll());

export async function inboxHead(db: Db): Promise<Tables["inbox_head"]> {
  return (await headRow(db))[0]!;
}

/** Makes the writes that name the same thing take turns, where writers run side by side. Held until the commit. */
export async function takeLock(db: Db, name: "audit" | "files" | "people" | "clock" | "policy"): Promise<void> {
  await db.updateTable("locks").set({ name }).where("name", "=", name).execute();
}
