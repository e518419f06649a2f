/**
 * Waits are stored as times of the wall clock, and timers run on a steady one. After a jump forward, as when a machine
 * wakes, what has become due must be looked at. After a jump back, every wait would grow by the jump, so its end is
 * moved back with the clock.
 */
import { sql } from "kysely";
import { sleep } from "../support/clock.ts";
import { advanceHead, inboxHead, MOST_SKEW_MS, takeLock } from "./head.ts";
import type { Db, Tables } from "./schema.ts";
import type { Store } from "./store.ts";

const LOOK_MS = 1000;
const MARGIN_MS = MOST_SKEW_MS / 2;

/** The times at which something ends or is due. */
const ENDS = [
  "timers.due_at",
  "requests.expires_at",
  "sessions.lease_until",
  "calls.lease_until",
  "outbox.due_at",
  "chat_leases.expires_at",
  "chat_link_codes.expires_at",
  "logins.expires_at",
  "mcp_logins.locked_until",
  "mcp_login_attempts.expires_at",
];

/** The times from which a wait is counted, each with the rows in which it still counts. */
const STARTS = {
  "sessions.ready_at": "true",
  "outbox.created_at": "true",
  "requests.created_at": "status = 'pending'",
  "requests.closed_at": "valid_ms is not null and claimed_at is null",
};

/** Times that were written since the jump lie before those that were not, and stay. */
async function moveWaitsBack(db: Db, now: number, ms: number): Promise<void> {
  const move = (name: string, later: number, rows: string): Promise<unknown> => {
    const [table, column] = name.split(".").map((part) => sql.id(part));
    return sql`update ${table} set ${column} = ${column} - ${ms} where ${column} > ${later} and ${sql.raw(rows)}`
      .execute(db);
  };
  await db.updateTable("logs").set({ version: sql`version + 1` })
    .where((eb) => eb("pending", ">", 0).or("updated_at", ">", now)).execute();
  for (const name of ENDS) await move(name, now + ms - MARGIN_MS, "true");
  for (const [name, rows] of Object.entries(STARTS)) await move(name, now + MARGIN_MS, rows);
  await db.updateTable("inbox_head").set({ waits_moved_at: now }).execute();
  await advanceHead(db, now, {});
}

/** Of several processes that have seen one jump, only the first acts on it. */
async function lockHead(db: Db): Promise<Tables["inbox_head"]> {
  await takeLock(db, "clock");
  return await inboxHead(db);
}

/** For a clock that was set back while no process ran. The latest audit entry shows by how much, at least. */
async function catchUp(store: Store): Promise<boolean> {
  const head = await store.peek(inboxHead);
  if (head.audit_at - store.database.now() <= MOST_SKEW_MS) return false;
  await store.write(async (db, now) => {
    const ms = (await lockHead(db)).audit_at - now;
    if (ms > MOST_SKEW_MS) await moveWaitsBack(db, now, ms);
  });
  return true;
}

/** The two clocks at one moment. The steady one is read last, so a stall can only make the wall clock seem behind. */
interface Reading {
  wall: number;
  steady: number;
}

/** Measures again, with the steady clock read first, so that a stall is never taken for a jump. */
async function followJumpBack(store: Store, last: Reading): Promise<void> {
  const elapsed = performance.now() - last.steady;
  await store.write(async (db, now) => {
    const ms = Math.round(last.wall + elapsed - now);
    if (ms <= MOST_SKEW_MS) return;
    const movedAt = (await lockHead(db)).waits_moved_at ?? -Infinity;
    const sinceLast = performance.now() - last.steady;
    if (Math.abs(now - movedAt) > sinceLast) await moveWaitsBack(db, now, ms);
  });
}

/** Calls `onJump` within a second or so of each jump, once the stored waits fit the clock. The result stops it. */
export function watchClock(store: Store, onJump: () => void): () => void {
  const stopping = new AbortController();
  const read = (): Reading => ({ wall: store.database.now(), steady: performance.now() });
  let last = read();
  let hasCaughtUp = false;
  const look = async (): Promise<void> => {
    if (!hasCaughtUp && await catchUp(store)) {
      last = read();
      onJump();
    }
    hasCaughtUp = true;
    const reading = read();
    const jump = reading.wall - last.wall - (reading.steady - last.steady);
    if (jump < -MOST_SKEW_MS) await followJumpBack(store, last);
    last = reading;
    if (Math.abs(jump) > LOOK_MS) onJump();
  };
  (async () => {
    while (!stopping.signal.aborted) {
      // If the database is away, the next look finds the same jump.
      await look().catch(() => {});
      await sleep(LOOK_MS, stopping.signal);
    }
  })();
  return () => stopping.abort();
}
