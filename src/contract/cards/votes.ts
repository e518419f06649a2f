import type { InboxRequest, Vote } from "../request.ts";
import type { Block, Card, Fact } from "./card.ts";
import { listed } from "./words.ts";

function people(count: number): string {
  return count === 1 ? "1 person" : `${count} people`;
}

function voteFact({ by, decision, reason }: Vote): Fact {
  const name = by.person ?? by.name;
  const text = reason?.trim() ? `${name}: ${reason.trim()}` : name;
  return { label: decision === "allow" ? "Allowed by" : "Denied by", text };
}

/** Whether the request is the person's own, or was made for them. */
export function isAskedBy({ owner, requested_by, on_behalf_of }: InboxRequest, person: string): boolean {
  return [owner, requested_by?.person].includes(person) || on_behalf_of?.trim().toLowerCase() === person.toLowerCase();
}

export function hasVoted({ votes }: InboxRequest, person: string): boolean {
  return votes.some(({ by }) => by.person === person);
}

/** The people and groups of `to`, without those whose yes has been given or would not count. */
function stillAsked(request: InboxRequest): string[] {
  const { to, can_allow } = request;
  if (can_allow?.length && can_allow.every((name) => to.includes(name))) return can_allow;
  return to.filter((name) => can_allow?.includes(name) || !(hasVoted(request, name) || isAskedBy(request, name)));
}

/** Whom a pending request waits for, as in "1 more of finance or cfo". */
export function stillNeeded(request: InboxRequest): string {
  const { quorum, votes, can_allow } = request;
  const names = stillAsked(request);
  const missing = quorum - votes.length;
  const more = votes.length > 0 ? " more" : "";
  if (names.length === 0) return `${missing}${more} ${missing === 1 ? "person" : "people"}`;
  if (quorum === 1) return listed(names, "or");
  const needsAll = can_allow?.length === missing && names.join() === can_allow.join();
  return needsAll ? listed(names, "and") : `${missing}${more} of ${listed(names, "or")}`;
}

/** Who is needed and, where that is a group, who in it can still allow. */
function neededFacts(request: InboxRequest): Fact[] {
  const { status, to, can_allow } = request;
  if (status !== "pending") return [];
  const isInGroup = can_allow?.some((name) => !to.includes(name));
  return [
    { label: "Needs", text: stillNeeded(request) },
    ...isInGroup ? [{ label: "Who can allow", text: can_allow!.join(", ") }] : [],
  ];
}

function shortage({ status, could_allow, quorum }: InboxRequest): Block[] {
  if (status !== "pending" || could_allow === null || could_allow >= quorum) return [];
  const found = could_allow === 0 ? "nobody was" : `only ${people(could_allow)} ${could_allow === 1 ? "was" : "were"}`;
  const text = `Too few people could allow this: it needs ${people(quorum)}, and ${found} eligible at the last count.`;
  return [{ type: "text", text, style: "warning" }];
}

/** Adds the votes so far and who is still needed, for a request that names who must allow it. */
export function withVotes(card: Card, request: InboxRequest): Card {
  if (request.to.length === 0) return card;
  return {
    ...card,
    body: [...card.body, ...shortage(request)],
    facts: [...card.facts, ...request.votes.map(voteFact), ...neededFacts(request)],
    editable: request.quorum > 1 ? undefined : card.editable,
  };
}
