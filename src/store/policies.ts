import type { Policy } from "../contract/mod.ts";
import { compiled, insertRows, updateRow } from "./compiled.ts";
import { takeLock } from "./head.ts";
import type { PolicyHolderRow, PolicyRow } from "./rows.ts";
import type { Db } from "./schema.ts";

export type PolicyMark = Omit<PolicyRow, "policy">;

const lastMark = compiled((db) =>
  db.selectFrom("policies").select(["hash", "position", "loaded_at", "applied"]).orderBy("position", "desc").limit(1)
);

/** Of the policy that last came into force, on any server. */
export async function lastPolicyMark(db: Db): Promise<PolicyMark | undefined> {
  return (await lastMark(db))[0];
}

export function findPolicy(db: Db, hash: string): Promise<PolicyRow | undefined> {
  return db.selectFrom("policies").selectAll().where("hash", "=", hash).executeTakeFirst();
}

export async function lastPolicy(db: Db): Promise<PolicyRow | undefined> {
  const mark = await lastPolicyMark(db);
  return mark && await findPolicy(db, mark.hash);
}

/** Makes `policy` the last one. False if it already is. */
export async function savePolicy(db: Db, hash: string, policy: Policy, now: number): Promise<boolean> {
  await takeLock(db, "policy");
  const last = await lastPolicyMark(db);
  if (last?.hash === hash) return false;
  const mark = { position: (last?.position ?? 0) + 1, loaded_at: now, applied: 0 };
  if (await findPolicy(db, hash)) await updateRow(db, "policies", { hash }, mark);
  else await insertRows(db, "policies", [{ hash, ...mark, policy }]);
  return true;
}

export function markPolicyApplied(db: Db, hash: string): Promise<void> {
  return updateRow(db, "policies", { hash }, { applied: 1 });
}

export function policyHolders(db: Db): Promise<PolicyHolderRow[]> {
  return db.selectFrom("policy_holders").selectAll().orderBy("id").execute();
}

export async function savePolicyHolder(db: Db, holder: PolicyHolderRow): Promise<void> {
  const { hash, seen_at } = holder;
  await db.insertInto("policy_holders").values(holder)
    .onConflict((it) => it.column("id").doUpdateSet({ hash, seen_at })).execute();
}

export async function deletePolicyHolders(db: Db, ids: string[]): Promise<void> {
  if (ids.length > 0) await db.deleteFrom("policy_holders").where("id", "in", ids).execute();
}
