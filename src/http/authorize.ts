import { type Answer, notFound, Problem } from "../contract/mod.ts";
import {
  choosesAction,
  decideAccess,
  type Need,
  type Principal,
  speaksForUser,
  type Subject,
  subjectNeeded,
  subjectOf,
  whyNotAnswer,
} from "../policy/access.ts";
import { getStoredRequest } from "../store/requests.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { findRequestAccess, findSessionAccess } from "../store/subjects.ts";

export function forbidden(reason: string): Problem {
  return new Problem(403, "forbidden", reason);
}

async function findSubject(db: Db, kind: "session" | "request", id: string): Promise<Subject | undefined> {
  const [row] = await (kind === "session" ? findSessionAccess(db, id) : findRequestAccess(db, id));
  return row && subjectOf(row);
}

/** No id has any other character. Refusing them keeps a NUL from the database, which would cut the id there. */
function isId(value: string): boolean {
  return /^[\w.-]{1,100}$/.test(value);
}

export function requireIds(params: Record<string, string>): void {
  if (!Object.values(params).every(isId)) throw new Problem(404, "not_found", "There is nothing with that id.");
}

/** Throws a 403, or the very 404 that an unknown id gets, unless the caller has what the route needs. */
export async function authorize(
  store: Store,
  caller: Principal,
  need: Need,
  params: Record<string, string>,
): Promise<void> {
  const kind = subjectNeeded(caller, need);
  if (kind) requireIds(params);
  const subject = kind && await store.read((db) => findSubject(db, kind, params.id!));
  const decision = decideAccess(caller, need, subject);
  if (decision.kind === "forbidden") throw forbidden(decision.reason);
  if (decision.kind === "hidden") throw notFound(kind!, params.id!);
}

/** Throws a 403 if the answer changes what would be done, in a way that is not the caller's to choose. */
export async function authorizeAnswer(store: Store, caller: Principal, id: string, answer: Answer): Promise<void> {
  if (!choosesAction(caller, answer) && !speaksForUser(caller)) return;
  const refusal = await store.read(async (db) => {
    const request = await getStoredRequest(db, id);
    return whyNotAnswer(caller, (await findSubject(db, "request", id))!, request, answer);
  });
  if (refusal) throw forbidden(refusal);
}
