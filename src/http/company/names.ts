/** Names that come from an issuer's claims. A request is addressed by name, so none may be taken for another's. */
import { textsIn } from "../../config/policy.ts";
import { LIMITS, PersonName } from "../../contract/mod.ts";
import { namesOfRemoved, wasNameUsed } from "../../store/company-accounts.ts";
import { findNames } from "../../store/people.ts";
import { lastPolicy } from "../../store/policies.ts";
import type { Db } from "../../store/schema.ts";

/** In lower case. Conditions can name a person too, so every word of every value counts. */
async function wordsOfPolicy(db: Db): Promise<Set<string>> {
  return new Set(textsIn((await lastPolicy(db))?.policy).join(" ").toLowerCase().split(/[^\w.-]+/));
}

/** People can often choose their own claims, so they get a name that means nothing yet: `fay`, or else `fay-2`. */
export async function unusedName(db: Db, wishes: unknown[], reserved: string[]): Promise<string> {
  const plain = (wish: string): string =>
    wish.split("@")[0]!.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[^\w.-]+/g, "-")
      .replace(/^[_.-]+|[_.-]+$/g, "").slice(0, LIMITS.personNameChars - 8);
  const stem = wishes.filter((wish) => typeof wish === "string").map(plain).find(Boolean) ?? "person";
  const taken = (await wordsOfPolicy(db)).union(new Set(["admin", ...reserved.map((name) => name.toLowerCase())]));
  for (let count = 1;; count++) {
    const name = count === 1 ? stem : `${stem}-${count}`;
    if (!taken.has(name) && !await wasNameUsed(db, name)) return name;
  }
}

/**
 * Those of `claimed` that can be groups here. None is respelled, which could make one group of two. Of more than a
 * person may have, those that the policy names come first, and then those that others are in.
 */
export async function usableGroups(db: Db, person: string, claimed: string[]): Promise<string[]> {
  const valid = claimed.filter((group) => PersonName.safeParse(group).success);
  if (valid.length === 0) return [];
  const known = await findNames(db, valid);
  const people = [person, ...known.people, ...await namesOfRemoved(db, valid)].map((name) => name.toLowerCase());
  const spellings = new Map([...valid, ...known.groups].map((group) => [group.toLowerCase(), group]));
  const words = await wordsOfPolicy(db);
  const rank = (group: string): number => words.has(group.toLowerCase()) ? 0 : known.groups.includes(group) ? 1 : 2;
  return valid.filter((group) => !people.includes(group.toLowerCase()) && spellings.get(group.toLowerCase()) === group)
    .sort((a, b) => rank(a) - rank(b)).slice(0, LIMITS.personGroups);
}
