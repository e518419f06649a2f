/** Which account at the company's issuer is which person. A row outlives its person, so that a removal holds. */
import { sql } from "kysely";
import type { Db, Tables } from "./schema.ts";

export type CompanyAccount = Tables["company_accounts"];

export function findAccount(db: Db, by: "subject" | "person_id", value: string): Promise<CompanyAccount | undefined> {
  return db.selectFrom("company_accounts").selectAll().where(by, "=", value).executeTakeFirst();
}

/** Replaces any other account of its person. */
export async function saveAccount(db: Db, account: CompanyAccount): Promise<void> {
  await db.deleteFrom("company_accounts")
    .where((eb) => eb("subject", "=", account.subject).or("person_id", "=", account.person_id)).execute();
  await db.insertInto("company_accounts").values(account).execute();
}

/** Works out each person's `counts_until` anew, for a changed `recheck_days`. Null lets everybody count. */
export async function applyRecheck(db: Db, recheckMs: number | null): Promise<void> {
  const confirmed = db.selectFrom("company_accounts").select("confirmed_at").where(
    "person_id",
    "=",
    sql.ref<string>("people.id"),
  );
  const counts_until = recheckMs === null ? null : sql<number>`${confirmed} + ${recheckMs}`;
  await db.updateTable("people").set({ counts_until })
    .where("id", "in", db.selectFrom("company_accounts").select("person_id")).execute();
}

export async function hasAccounts(db: Db): Promise<boolean> {
  return await db.selectFrom("company_accounts").select("subject").limit(1).executeTakeFirst() !== undefined;
}

/** Whether a person or a group ever had the name, or a request was sent to it. `name` is in lower case. */
export async function wasNameUsed(db: Db, name: string): Promise<boolean> {
  const used = db.selectFrom("names").select("name").where(sql`lower(name)`, "=", name)
    .union(db.selectFrom("people").select("name").where(sql`lower(name)`, "=", name))
    .union(db.selectFrom("inbox_entries").select("name").where("name", "=", name));
  return (await used.execute()).length > 0;
}

/** Those of `names` that a removed person had, and no group since. */
export async function namesOfRemoved(db: Db, names: string[]): Promise<string[]> {
  const rows = await db.selectFrom("names").select("name").where("is_group", "=", 0).where("name", "in", names)
    .execute();
  return rows.map(({ name }) => name);
}
