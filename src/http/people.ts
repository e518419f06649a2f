/** Adding, changing and removing the people of a team. */
import { isAbsolute } from "node:path";
import {
  type Actor,
  type AuditType,
  invalid,
  LIMITS,
  type NewPerson,
  type Page,
  type PageQuery,
  type Person,
  type PersonPatch,
  Problem,
} from "../contract/mod.ts";
import { checkFolder } from "../engine/sessions/create.ts";
import { finishDepartures } from "../engine/sessions/departures.ts";
import { stopProcessesOf } from "../engine/sessions/processes.ts";
import { finishRecounts } from "../inbox/recount.ts";
import { actorOf, type Principal } from "../policy/access.ts";
import { isWithin } from "../policy/confinement.ts";
import { ownInbox, retireName } from "../store/addresses.ts";
import { appendAudit, type NewAuditEntry } from "../store/audit.ts";
import { peopleAt } from "../store/chat.ts";
import { noteDeparture } from "../store/departures.ts";
import { mapPage } from "../store/paging.ts";
import {
  countPeople,
  deletePersonRows,
  findNames,
  findPerson,
  findPersonByEmail,
  foldersOfOthers,
  lockPeople,
  pagePeople,
  savePerson,
} from "../store/people.ts";
import { noteRecount } from "../store/recounts.ts";
import type { PersonRow } from "../store/rows.ts";
import type { Db } from "../store/schema.ts";
import { personView } from "../store/views.ts";
import { waitAtMost } from "../support/clock.ts";
import { expandHome, isInside } from "../support/files.ts";
import { messageOf } from "../support/log.ts";
import { whyNotPersonalHere } from "../tools/scope.ts";
import type { Services } from "./route.ts";
import { revokeTokensOf } from "./tokens.ts";

type Settings = Omit<PersonRow, "inboxes">;

const RECOUNT_WAIT_MS = 3000;

/** Thousands of waiting requests take a while, and are then counted on after the reply. */
export async function recount({ inbox, log }: Services): Promise<void> {
  const done = finishRecounts(inbox).catch((error) => log("warn", "a recount is put off", { error: messageOf(error) }));
  await waitAtMost(RECOUNT_WAIT_MS, done);
}

export async function getPerson(db: Db, name: string): Promise<PersonRow> {
  const person = await findPerson(db, name);
  if (!person) throw new Problem(404, "not_found", `There is no person named ${name}.`);
  return person;
}

/** Real paths are stored, so that a link which is made or moved later cannot widen a person's reach. */
function realFolders({ engine }: Services, folders: string[]): string[] {
  const real = folders.map((folder, at) => {
    if (!isAbsolute(expandHome(folder))) throw invalid(`folders[${at}]`, `${folder} is not an absolute path`);
    const path = checkFolder(`folders[${at}]`, "/", folder, engine.toolbox.closedPaths);
    const fault = whyNotPersonalHere(path, engine.toolbox.closedPaths);
    if (fault) throw invalid(`folders[${at}]`, fault);
    return path;
  });
  return [...new Set(real)];
}

/** A request is addressed by name, so no two people or groups may have names that could be taken for each other. */
async function checkGroups(db: Db, { name, groups }: Settings): Promise<void> {
  if (groups.length === 0) return;
  const taken = await findNames(db, groups);
  for (const [at, group] of groups.entries()) {
    const isAlike = (other: string): boolean => other.toLowerCase() === group.toLowerCase();
    const person = [name, ...taken.people].find(isAlike);
    if (person) throw invalid(`groups[${at}]`, `${person} is the name of a person, so no group can have it`);
    const spelling = [...taken.groups, ...groups].find(isAlike);
    if (spelling !== group) throw invalid(`groups[${at}]`, `that group is spelled ${spelling}`);
  }
}

export function personEntry(type: AuditType, person: PersonRow & { admin?: boolean }, actor: Actor): NewAuditEntry {
  const { inboxes: _inboxes, created_at: _created, counts_until: _until, ...settings } = person;
  return { type, actor, arguments: settings, readers: [ownInbox(person.id)] };
}

/** People may share a folder. But whoever had one around another's could read that, and swap it for a link. */
async function checkNesting(db: Db, { name, folders }: Settings): Promise<void> {
  if (folders.length === 0) return;
  for (const other of await foldersOfOthers(db, name)) {
    for (const theirs of other.folders) {
      const at = folders.findIndex((ours) => ours !== theirs && (isInside(ours, theirs) || isInside(theirs, ours)));
      if (at < 0) continue;
      const remedy = "Two people's folders must be the same or apart";
      throw invalid(`folders[${at}]`, `${folders[at]} overlaps ${theirs}, a folder of ${other.name}. ${remedy}`);
    }
  }
}

async function checkEmail(db: Db, { id, email }: Settings): Promise<void> {
  const holder = email && await findPersonByEmail(db, email);
  if (holder && holder.id !== id) {
    throw new Problem(409, "email_taken", `${holder.name} already has the email ${email}.`);
  }
}

const ACCOUNTS = { slack: "Slack account", telegram: "Telegram account", ntfy_topic: "ntfy topic" } as const;

/** One account must not be able to cast two people's votes. */
async function checkAccounts(db: Db, settings: Settings, before?: PersonRow): Promise<void> {
  for (const field of Object.keys(ACCOUNTS) as (keyof typeof ACCOUNTS)[]) {
    const address = settings[field];
    if (!address || address === before?.[field]) continue;
    const [holder] = await peopleAt(db, field, address);
    if (holder) {
      throw new Problem(409, "already_linked", `${holder.name} already has the ${ACCOUNTS[field]} ${address}.`);
    }
  }
}

/** Call it under `lockPeople`, and `recount` after the commit. */
export async function checkAndSave(
  { store }: Services,
  db: Db,
  settings: Settings,
  before?: PersonRow,
): Promise<PersonRow> {
  await checkGroups(db, settings);
  await checkNesting(db, settings);
  await checkEmail(db, settings);
  await checkAccounts(db, settings, before);
  const person = await savePerson(db, settings);
  await noteRecount(db, store.newId("rec"), [...new Set(person.inboxes).symmetricDifference(new Set(before?.inboxes))]);
  return person;
}

export async function checkRoomForPerson(db: Db): Promise<void> {
  if (await countPeople(db) >= LIMITS.people) {
    throw new Problem(409, "too_many_people", `The limit of ${LIMITS.people} people is reached. Remove one first.`);
  }
}

export async function addPerson(services: Services, body: NewPerson, caller: Principal): Promise<Person> {
  const { store } = services;
  const folders = realFolders(services, body.folders ?? []);
  const added = await store.write(async (db, now) => {
    await lockPeople(db);
    const { people: [person], groups: [group] } = await findNames(db, [body.name]);
    if (person || group) {
      throw new Problem(
        409,
        "name_taken",
        `There is already a ${person ? "person" : "group"} named ${person ?? group}.`,
      );
    }
    await checkRoomForPerson(db);
    const { name, email = null, slack = null, telegram = null, ntfy_topic = null } = body;
    const groups = [...new Set(body.groups)];
    const accounts = { email, slack, telegram, ntfy_topic };
    const settings = { id: store.newId("per"), name, groups, folders, ...accounts, created_at: now };
    const row = await checkAndSave(services, db, settings);
    await appendAudit(db, now, [personEntry("person_created", row, actorOf(caller))]);
    return personView(row);
  });
  await recount(services);
  return added;
}

export async function changePerson(
  services: Services,
  name: string,
  patch: PersonPatch,
  caller: Principal,
): Promise<Person> {
  const folders = patch.folders && realFolders(services, patch.folders);
  const { person, lostFolder } = await services.store.write(async (db, now) => {
    await lockPeople(db);
    const before = await getPerson(db, name);
    const groups = [...new Set(patch.groups ?? before.groups)];
    const row = await checkAndSave(
      services,
      db,
      { ...before, ...patch, groups, folders: folders ?? before.folders },
      before,
    );
    await appendAudit(db, now, [personEntry("person_changed", row, actorOf(caller))]);
    return { person: personView(row), lostFolder: before.folders.some((it) => !isWithin(it, row.folders)) };
  });
  services.access.announceRevocation();
  if (lostFolder) await stopProcessesOf(services.engine, person.id);
  await recount(services);
  return person;
}

/** Their tokens are revoked, and their turns and requests end. Their sessions stay, for an admin to read or delete. */
export async function removePerson(services: Services, name: string, caller: Principal): Promise<void> {
  const { store, access, engine } = services;
  await store.write(async (db, now) => {
    await lockPeople(db);
    const person = await getPerson(db, name);
    const actor = actorOf(caller);
    const entries = [personEntry("person_deleted", person, actor), ...await revokeTokensOf(db, name, actor)];
    await deletePersonRows(db, name);
    await retireName(db, name);
    await noteRecount(db, store.newId("rec"), person.inboxes);
    await noteDeparture(db, { kind: "person", name: person.id, actor });
    await appendAudit(db, now, entries);
  });
  access.announceRevocation();
  await finishDepartures(engine);
  await recount(services);
}

export async function listPeople({ store }: Services, page: PageQuery): Promise<Page<Person>> {
  return mapPage(await store.read((db) => pagePeople(db, page)), personView);
}
