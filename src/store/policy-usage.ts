/** What the policy's counts and suggestions are made from. It reads through indexes that the tables have anyway. */
import { sql, type SqlBool } from "kysely";
import { timestamp } from "../support/clock.ts";
import type { WorkPace } from "../support/pace.ts";
import { entriesWhere, IS_LAST_OF_CALL, parsedOrAsIs, rangeOf } from "./audit-search.ts";
import { compiled } from "./compiled.ts";
import type { AuditRow } from "./rows.ts";
import { type Db, jsonColumnsOf } from "./schema.ts";
import type { Store } from "./store.ts";

const BATCH = 1000;
/** For the pace of a reading. A pause takes 3 ms, so shorter slices would make it markedly longer. */
export const READING_SLICE_MS = 25;

const BRIEF = ["seq", "at", "actor", "decision", "rule", "call"] as const;
const WITH_CALL = [...BRIEF, "tool", "arguments", "policy"] as const;

export type BriefDecision = Pick<AuditRow, "type" | (typeof BRIEF)[number]>;
export type DecidedCall = Pick<AuditRow, "type" | (typeof WITH_CALL)[number]>;

/**
 * Gives a reader of the last entry that decided each call or request, of one type and oldest first. Others are served
 * between its batches. Most of its time goes into fetching values, so it fetches only `columns`.
 */
function batchesOf<Column extends keyof AuditRow>(columns: readonly ("seq" | "at" | Column)[]) {
  type Entry = Pick<AuditRow, "type" | "seq" | "at" | Column>;
  const fields = columns.map((name) => ({ name, alias: `stored_${name}`, isJson: jsonColumnsOf("audit").has(name) }));
  const batchFrom = compiled((db, type: AuditRow["type"], first: number) =>
    db.selectFrom("audit").select(fields.map(({ name, alias }) => sql.ref(name).as(alias))).where("type", "=", type)
      .where("seq", ">=", first).where(IS_LAST_OF_CALL).orderBy("seq").limit(sql.lit(BATCH))
  );

  return async function* (
    store: Store,
    type: AuditRow["type"],
    since: number,
    pace: WorkPace,
  ): AsyncGenerator<Entry[]> {
    let first = (await store.read((db) => rangeOf(db, { since: timestamp(since), limit: BATCH })))?.first;
    while (first !== undefined) {
      const from = first;
      const entries = (await store.peek((db) => batchFrom(db, type, from))).map((row: Record<string, unknown>) => {
        const entry: Record<string, unknown> = { type };
        for (const { name, alias, isJson } of fields) entry[name] = isJson ? parsedOrAsIs(row[alias]) : row[alias];
        return entry as Entry;
      });
      yield entries.filter(({ at }) => at >= since);
      first = entries.length === BATCH ? entries.at(-1)!.seq + 1 : undefined;
      if (pace.isDue) await pace.rest();
    }
  };
}

export const briefDecisions = batchesOf(BRIEF);
export const decidedCalls = batchesOf(WITH_CALL);

/** The entries with these numbers, in rising order, as far as they are still there. */
export async function* entriesNumbered(store: Store, seqs: number[], pace: WorkPace): AsyncGenerator<AuditRow[]> {
  for (let at = 0; at < seqs.length; at += BATCH / 2) {
    const some = seqs.slice(at, at + BATCH / 2);
    yield await store.peek((db) => entriesWhere(db, (all) => all.where("seq", "in", some).orderBy("seq")));
    if (pace.isDue) await pace.rest();
  }
}

/** The status is a literal, so that the partial index applies. */
export function pendingRules(db: Db): Promise<{ rule: string | null; created_at: number }[]> {
  return db.selectFrom("requests").select(["rule", "created_at"]).where(sql<SqlBool>`status = 'pending'`).execute();
}
