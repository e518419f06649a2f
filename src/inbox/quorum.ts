/** What a quorum is, and whether a request has it. Pure. */
import { type Answer, invalid, type Vote } from "../contract/mod.ts";
import type { Identity } from "../store/addresses.ts";
import type { RequiredApprovers, SessionRow, StoredRequest } from "../store/rows.ts";
import type { Verdict } from "./verdict.ts";

/** Names differ by more than their case, and an asker may take this one from another system. */
export function isOnBehalfOf({ on_behalf_of }: Pick<StoredRequest, "on_behalf_of">, person: string): boolean {
  return on_behalf_of?.trim().toLowerCase() === person.toLowerCase();
}

/** Those who own the session, have prompted it, filed the request or set it off. Their yes does not count. */
export function isRequester(
  { id, name }: Identity,
  { allow_requester }: RequiredApprovers,
  { owner, prompters }: Pick<SessionRow, "owner" | "prompters">,
  request: Pick<StoredRequest, "requested_by" | "on_behalf_of">,
): boolean {
  if (allow_requester) return false;
  return [owner, ...prompters, request.requested_by?.person_id].includes(id) || isOnBehalfOf(request, name);
}

/** A question or a form has one answer, which several people cannot give together. */
export function approversForKind(required: RequiredApprovers, kind: StoredRequest["kind"]): RequiredApprovers {
  return kind === "question" || kind === "form" ? { ...required, quorum: 1 } : required;
}

/** Whether every way of allowing a request with this routing would satisfy `required` too. */
export function isAsStrict(routing: RequiredApprovers | null, required: RequiredApprovers): boolean {
  if (!routing || routing.quorum < required.quorum || (routing.allow_requester && !required.allow_requester)) {
    return false;
  }
  const atLast = [...required.to, ...required.escalate_to ?? []];
  return routing.to.every((name) => required.to.includes(name)) &&
    (routing.escalate_to ?? []).every((name) => atLast.includes(name));
}

/** How long a yes may last by `required`, if that is less than the request says. */
export function shorterValidity(
  { valid_ms }: Pick<StoredRequest, "valid_ms">,
  required: RequiredApprovers | null | undefined,
): number | undefined {
  const limit = Math.ceil((required?.valid_seconds ?? Infinity) * 1000);
  return limit < (valid_ms ?? Infinity) ? limit : undefined;
}

/** The ids of the people who have said yes. */
export function votersOf(votes: readonly Vote[]): Set<string> {
  return new Set(votes.flatMap(({ decision, by }) => decision === "allow" && by.person_id ? [by.person_id] : []));
}

/** Whether the request was allowed by as many of the right people as `required` asks for. */
export function hasQuorum(
  { status, answer, routing, votes }: Pick<StoredRequest, "status" | "answer" | "routing" | "votes">,
  required: RequiredApprovers,
): boolean {
  const wasAllowed = status === "resolved" && answer?.decision === "allow";
  return wasAllowed && isAsStrict(routing, required) && votersOf(votes).size >= required.quorum;
}

/** The fields of an answer that change what is allowed. */
const EDITS = ["arguments", "path", "writable"] as const;

/** The field by which `answer` changes what the request asks for, if it does. */
export function editIn({ detail }: StoredRequest, answer: Answer): (typeof EDITS)[number] | undefined {
  return EDITS.find((field) => answer[field] !== undefined && answer[field] !== Reflect.get(detail, field));
}

/** Throws a 422 if the answer changes the request into what is forbidden, or what others would have had to agree to. */
export function checkEdit(request: StoredRequest, answer: Answer, verdict: Verdict | null): void {
  const { routing } = request;
  const edit = editIn(request, answer);
  if (!edit) return;
  if (routing && routing.quorum > 1) {
    throw invalid(edit, `cannot be changed, since ${routing.quorum} people must allow the same thing. Deny it instead`);
  }
  if (verdict?.kind === "refuse") throw invalid(edit, `cannot be allowed: ${verdict.reason}`);
  const ofEdited = verdict?.kind === "ask" && verdict.ask.required;
  if (ofEdited && !isAsStrict(routing, approversForKind(ofEdited, request.kind))) {
    const remedy = "Deny it, and have it asked anew";
    throw invalid(edit, `would make this something that ${ofEdited.to.join(" or ")} must allow. ${remedy}`);
  }
}
