import { sql } from "kysely";
import type { Page, PageQuery } from "../contract/mod.ts";
import { addressesOf, claimNames, ownInbox } from "./addresses.ts";
import { bytesOf } from "./blob-format.ts";
import { deleteBlobsOf } from "./blob-writer.ts";
import { compiled, insertRows } from "./compiled.ts";
import { takeLock } from "./head.ts";
import { paged } from "./paging.ts";
import type { PersonRow } from "./rows.ts";
import type { Db } from "./schema.ts";

/** Makes changes to people and their tokens take turns. */
export function lockPeople(db: Db): Promise<void> {
  return takeLock(db, "people");
}

const personByName = compiled((db, name: string) => db.selectFrom("people").selectAll().where("name", "=", name));

export async function findPerson(db: Db, name: string): Promise<PersonRow | undefined> {
  return (await personByName(db, name))[0];
}

const personById = compiled((db, id: string) => db.selectFrom("people").selectAll().where("id", "=", id));

export async function findPersonById(db: Db, id: string): Promise<PersonRow | undefined> {
  return (await personById(db, id))[0];
}

export function findPersonByEmail(db: Db, email: string): Promise<PersonRow | undefined> {
  return db.selectFrom("people").selectAll().where(sql`lower(email)`, "=", email.toLowerCase()).executeTakeFirst();
}

export function pagePeople(db: Db, page: PageQuery): Promise<Page<PersonRow>> {
  const size = bytesOf("groups", "folders");
  return paged(db.selectFrom("people").selectAll(), "people.id", page, "asc", size);
}

export function foldersOfOthers(db: Db, name: string): Promise<Pick<PersonRow, "name" | "folders">[]> {
  return db.selectFrom("people").select(["name", "folders"]).where("name", "!=", name).execute();
}

export async function countPeople(db: Db): Promise<number> {
  const { count } = await db.selectFrom("people").select(({ fn }) => fn.countAll().as("count"))
    .executeTakeFirstOrThrow();
  return Number(count);
}

/** The names of the people whom `names` mean: each is a person's or a group's. One that is neither means nobody. */
export async function peopleNamed(db: Db, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const members = db.selectFrom("memberships").select("person as name").where("group_name", "in", names);
  const rows = await db.selectFrom("people").select("name").where("name", "in", names).union(members).execute();
  return rows.map(({ name }) => name);
}

/** The people and the groups that have one of `names`, in whatever case. */
export async function findNames(db: Db, names: string[]): Promise<{ people: string[]; groups: string[] }> {
  const lower = names.map((name) => name.toLowerCase());
  const people = await db.selectFrom("people").select("name").where(sql`lower(name)`, "in", lower).execute();
  const groups = await db.selectFrom("memberships").select("group_name").distinct()
    .where(sql`lower(group_name)`, "in", lower).execute();
  return { people: people.map(({ name }) => name), groups: groups.map(({ group_name }) => group_name) };
}

/** Inserts the person, or replaces the one of that name. Call it under `lockPeople`. */
export async function savePerson(db: Db, settings: Omit<PersonRow, "inboxes">): Promise<PersonRow> {
  const { id, name, groups } = settings;
  await claimNames(db, name, groups);
  const person = { ...settings, inboxes: [ownInbox(id), ...await addressesOf(db, [name, ...groups])] };
  await deletePersonRows(db, name);
  await insertRows(db, "people", [person]);
  await insertRows(db, "inbox_readers", person.inboxes.map((inbox) => ({ inbox, person_id: id })));
  await insertRows(db, "memberships", person.groups.map((group_name) => ({ group_name, person: person.name })));
  return person;
}

export async function deletePersonRows(db: Db, name: string): Promise<void> {
  await db.deleteFrom("memberships").where("person", "=", name).execute();
  const person = await db.deleteFrom("people").where("name", "=", name).returning("id").executeTakeFirst();
  if (!person) return;
  await db.deleteFrom("inbox_readers").where("person_id", "=", person.id).execute();
  await deleteBlobsOf(db, person.id);
}
