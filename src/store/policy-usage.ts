/** What the policy's counts are made from. It reads through indexes that the log and the inbox have anyway. */
import { sql, type SqlBool } from "kysely";
import { timestamp } from "../support/clock.ts";
import { letOthersRun } from "../support/pace.ts";
import { IS_LAST_OF_CALL, rangeOf } from "./audit-search.ts";
import type { AuditRow } from "./rows.ts";
import type { Db } from "./schema.ts";
import type { Store } from "./store.ts";

const BATCH = 500;

export type BriefDecision = Pick<AuditRow, "at" | "type" | "actor" | "decision" | "rule" | "call">;

/** The last entry that decided each call or request, from `since` on. Others are served between two batches. */
export async function* decisionBatches(store: Store, since: number): AsyncGenerator<BriefDecision[]> {
  const range = await store.read((db) => rangeOf(db, { since: timestamp(since), limit: BATCH }));
  if (!range) return;
  for (const type of ["request_closed", "call_allowed", "call_refused"] as const) {
    let first = range.first;
    while (true) {
      const rows = await store.read((db) =>
        db.selectFrom("audit").select(["seq", "at", "type", "actor", "decision", "rule", "call"])
          .where("type", "=", type).where("seq", ">=", first).where(IS_LAST_OF_CALL).orderBy("seq").limit(BATCH)
          .execute()
      );
      yield rows.filter(({ at }) => at >= since);
      if (rows.length < BATCH) break;
      first = rows.at(-1)!.seq + 1;
      await letOthersRun();
    }
  }
}

/** The status is a literal, so that the partial index applies. */
export function pendingRules(db: Db): Promise<{ rule: string | null; created_at: number }[]> {
  return db.selectFrom("requests").select(["rule", "created_at"]).where(sql<SqlBool>`status = 'pending'`).execute();
}
