/** Sending a request to the people who must allow it: when it opens, when it escalates, and when it is sent on. */
import { type Actor, invalid, LIMITS, type Vote } from "../contract/mod.ts";
import { addressesAmong, addressesOf, type Identity, peopleReading } from "../store/addresses.ts";
import { addAuditReaders, auditedVoters } from "../store/audit.ts";
import type { Change } from "../store/change.ts";
import { peopleNamed } from "../store/people.ts";
import type { RequestPatch } from "../store/request-changes.ts";
import type { ApproverState, RequiredApprovers, StoredRequest } from "../store/rows.ts";
import type { Db } from "../store/schema.ts";
import { approversOf } from "../store/views.ts";
import { auditRequest } from "./audit.ts";
import { byRule } from "./close.ts";
import { approversForKind, isRequester, votersOf } from "./quorum.ts";

type Routed = Pick<StoredRequest, "kind" | "requested_by" | "on_behalf_of" | "addressees" | "votes">;

const lookedUp = new WeakMap<Change, Map<string, unknown>>();

/** One change may route a whole reply's requests, each to the same thousands of people. */
async function once<T>(change: Change, read: (db: Db, given: string[]) => Promise<T>, given: string[]): Promise<T> {
  const known = lookedUp.get(change) ?? new Map<string, unknown>();
  lookedUp.set(change, known);
  const key = JSON.stringify([read.name, given]);
  if (!known.has(key)) known.set(key, await read(change.db, given));
  return known.get(key) as T;
}

/** The request's addressees, with whoever holds `names` now. */
export async function addressedTo(
  change: Change,
  { addressees }: Pick<StoredRequest, "addressees">,
  names: string[],
): Promise<string[]> {
  return [...new Set([...addressees, ...await once(change, addressesOf, names)])];
}

/** A name that means nobody would leave the request unseen, so it is refused. */
export async function checkNames(db: Db, to: string[]): Promise<void> {
  for (const [at, name] of to.entries()) {
    const { length } = await peopleNamed(db, [name]);
    if (length === 0) throw invalid(`to[${at}]`, `there is no person or group named ${name}`);
  }
}

/** The votes that still count, how many people have given one or could, and who is asked. */
async function countApprovers(
  change: Change,
  request: Routed,
  routing: ApproverState,
): Promise<{ votes: Vote[]; could_allow: number; eligible?: string[] }> {
  const eligibleAmong = async (names: string[]): Promise<Identity[]> => {
    const people: Identity[] = await once(change, peopleReading, addressesAmong(request.addressees, names));
    return people.filter((it) => !isRequester(it, routing, change.log, request));
  };
  const idsOf = (people: Identity[]): Set<string> => new Set(people.map(({ id }) => id));
  const people = await eligibleAmong(approversOf(routing));
  const asked = idsOf(people);
  const standing = routing.earlier?.length ? asked.union(idsOf(await eligibleAmong(routing.earlier))) : asked;
  const votes = request.votes.filter(({ by }) => standing.has(by.person_id!));
  const eligible = people.length > LIMITS.approversNamed ? undefined : people.map(({ name }) => name).sort();
  return { votes, could_allow: asked.union(votersOf(votes)).size, eligible };
}

/**
 * The patch that makes a pending request's votes and count true. The audit log tells of each vote that lapses. A vote
 * that the log lacks does so too: the log can be checked, and the request's row cannot.
 */
export async function recounted(
  change: Change,
  request: StoredRequest,
  routing: ApproverState,
): Promise<{ votes: Vote[]; routing: ApproverState }> {
  const audited = request.votes.length > 0 ? await auditedVoters(change.db, request.session_id, request.id) : null;
  const proven = request.votes.filter(({ by }) => audited!.has(by.person_id));
  const { votes, ...count } = await countApprovers(change, { ...request, votes: proven }, routing);
  const { by: actor, surface } = byRule("people");
  for (const { by } of request.votes.filter((vote) => !votes.includes(vote))) {
    auditRequest(change, request, {
      type: "vote_lapsed",
      actor,
      surface,
      reason: proven.some((vote) => vote.by === by)
        ? `${by.person} can no longer allow it.`
        : `The audit log has no vote of ${by.person}.`,
    });
  }
  return { votes, routing: { ...routing, ...count } };
}

function firstState({ kind }: Pick<Routed, "kind">, required: RequiredApprovers): ApproverState {
  return { ...approversForKind(required, kind), escalated: false, could_allow: 0 };
}

/** For a request that begins to wait for `required`. With `isAddressed`, it goes to those whom it went to before. */
export async function firstRouting(
  change: Change,
  request: Routed,
  required: RequiredApprovers,
  isAddressed = false,
): Promise<{ routing: ApproverState; addressees: string[] }> {
  const routing = firstState(request, required);
  const addressees = await addressedTo(change, request, isAddressed ? [] : approversOf(routing));
  const { could_allow, eligible } = await countApprovers(change, { ...request, addressees, votes: [] }, routing);
  return { routing: { ...routing, could_allow, eligible }, addressees };
}

export async function setApproverTimers(change: Change, id: string, required: RequiredApprovers): Promise<void> {
  const after = (seconds: number): number => change.now + Math.ceil(seconds * 1000);
  if (required.remind_after) await change.setTimer("request_reminder", id, after(required.remind_after));
  if (required.escalate_after) await change.setTimer("request_escalation", id, after(required.escalate_after));
}

type Cause = { cause: "escalation" | "config" } | { cause: "reassignment"; actor: Actor; reason: string };

/** Sends a pending request to `names` too, and counts its approvers again. Those who could see it still can. */
export async function readdress(
  change: Change,
  request: StoredRequest,
  names: string[],
  patch: RequestPatch,
  why: Cause,
): Promise<void> {
  const addressees = await addressedTo(change, request, names);
  const routing = patch.routing ?? request.routing;
  const count = routing && await recounted(change, { ...request, ...patch, addressees }, routing);
  const amended = change.updateRequest(
    "request_updated",
    request,
    { ...patch, ...count, addressees, for_user: 0 },
    why.cause,
  );
  const added = addressees.filter((address) => !request.addressees.includes(address));
  await addAuditReaders(change.db, request.session_id, request.id, added);
  const needs = `It needs ${routing?.quorum ?? 1} of ${(routing ? approversOf(routing) : names).join(", ")}.`;
  const { by: actor, surface } = byRule(why.cause);
  auditRequest(
    change,
    amended,
    "actor" in why
      ? { type: "request_reassigned", actor: why.actor, reason: `${needs} ${why.reason}` }
      : { type: "request_routed", actor, surface, reason: needs },
  );
}

/** For a pending request that an entry has come to cover since it opened. Earlier votes and timers lapse. */
export async function reroute(
  change: Change,
  request: StoredRequest,
  required: RequiredApprovers,
  patch: RequestPatch,
): Promise<void> {
  const routing = firstState(request, required);
  await change.clearTimers(request.id);
  if (request.expires_at !== null) await change.setTimer("request_expiry", request.id, request.expires_at);
  await setApproverTimers(change, request.id, required);
  await readdress(change, request, routing.to, { ...patch, routing, votes: [], offer: null }, { cause: "config" });
}

export async function remind(change: Change, id: string): Promise<void> {
  const request = await change.requests.get(id);
  change.updateRequest("request_updated", request, await recounted(change, request, request.routing!), "reminder");
}

export async function escalate(change: Change, id: string): Promise<void> {
  const request = await change.requests.get(id);
  const routing = { ...request.routing!, escalated: true };
  await readdress(change, request, routing.escalate_to ?? [], { routing }, { cause: "escalation" });
}
