import type { Actor, CallerOrigin } from "../contract/mod.ts";
import { findPerson } from "../store/people.ts";
import type { Db } from "../store/schema.ts";
import type { Caller } from "./scope.ts";

/** All but the groups, which need the database. A condition that reads them cannot be worked out without. */
export function callerOf(origin: CallerOrigin, actor: Actor | null, on_behalf_of: string | null = null): Caller {
  return { origin, token: actor?.name ?? null, person: actor?.person ?? null, on_behalf_of };
}

export async function withGroups(db: Db, caller: Caller): Promise<Caller> {
  return { ...caller, groups: caller.person && (await findPerson(db, caller.person))?.groups || [] };
}
