/**
 * The names of inboxes. A request is sent to the name of a person or a group, and a name can pass from one holder to the
 * next. So each holder has an address of their own: `sam`, then `sam#1`. Besides, each person has an inbox under their id,
 * for their sessions and for what they have decided.
 */
import { compiled } from "./compiled.ts";
import type { Db } from "./schema.ts";

export interface Identity {
  id: string;
  name: string;
}

/** No name begins with `#`, so nobody can be named like somebody's id. */
export function ownInbox(personId: string): string {
  return `#${personId}`;
}

/** The inboxes that a request is in. */
export function readersOf(owner: string | null, addressees: string[]): string[] {
  return [...new Set(owner === null ? addressees : [ownInbox(owner), ...addressees])];
}

/** Empty for a person's own inbox. */
export function nameOf(address: string): string {
  return address.split("#")[0]!;
}

/** Those of `addresses` that stand for one of `names`. */
export function addressesAmong(addresses: readonly string[], names: readonly string[]): string[] {
  return addresses.filter((address) => names.includes(nameOf(address)));
}

const nameRow = compiled((db, name: string) => db.selectFrom("names").selectAll().where("name", "=", name));

/** Those of whoever holds `names` now, or is the next to. */
export async function addressesOf(db: Db, names: readonly string[]): Promise<string[]> {
  const addresses: string[] = [];
  for (const name of names) {
    const [row] = await nameRow(db, name);
    addresses.push(row?.holders ? `${name}#${row.holders}` : name);
  }
  return addresses;
}

/** Whoever has the name next gets nothing that was sent to it until now. */
export async function retireName(db: Db, name: string): Promise<void> {
  const holders = ((await nameRow(db, name))[0]?.holders ?? 0) + 1;
  await db.insertInto("names").values({ name, holders, is_group: 0 })
    .onConflict((it) => it.column("name").doUpdateSet({ holders, is_group: 0 })).execute();
}

/** A group that has emptied is the same group when somebody joins it, but a person who takes its name is not. */
export async function claimNames(db: Db, person: string, groups: string[]): Promise<void> {
  if ((await nameRow(db, person))[0]?.is_group) await retireName(db, person);
  if (groups.length === 0) return;
  await db.insertInto("names").values(groups.map((name) => ({ name, holders: 0, is_group: 1 })))
    .onConflict((it) => it.column("name").doUpdateSet({ is_group: 1 })).execute();
}

export async function peopleReading(db: Db, inboxes: readonly string[]): Promise<Identity[]> {
  if (inboxes.length === 0) return [];
  const readers = db.selectFrom("inbox_readers").select("person_id").where("inbox", "in", inboxes);
  return await db.selectFrom("people").select(["id", "name"]).where("id", "in", readers).execute();
}
