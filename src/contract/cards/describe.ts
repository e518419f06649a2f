import type { InboxRequest, RequestKind, RequestOf } from "../request.ts";
import { denies } from "./answering.ts";
import { attachmentBlocks } from "./attachments.ts";
import type { Block, Card, Fact } from "./card.ts";
import { approvalCard } from "./kinds/approval.ts";
import { budgetCard } from "./kinds/budget.ts";
import { directoryCard } from "./kinds/directory.ts";
import { formCard } from "./kinds/form.ts";
import { installCard } from "./kinds/install.ts";
import { networkCard } from "./kinds/network.ts";
import { questionCard } from "./kinds/question.ts";
import { recoveryCard } from "./kinds/recovery.ts";
import { unknownCard } from "./kinds/unknown.ts";
import { contextFacts } from "./parts.ts";
import { withTerms } from "./terms.ts";
import { hasVoted, isAskedBy, stillNeeded, withVotes } from "./votes.ts";
import { utcTime } from "./words.ts";

type Describe<R> = (request: R, now: number) => Card;

const CARDS: { [K in RequestKind]: Describe<RequestOf<K>> } = {
  approval: approvalCard,
  question: questionCard,
  directory: directoryCard,
  network: networkCard,
  install: installCard,
  recovery: recoveryCard,
  budget: budgetCard,
  form: formCard,
};

/** A question or a form that no session shows may be about a call, which only an approval's own card would show. */
function callBeside({ origin, kind, tool, arguments: given }: InboxRequest): Block[] {
  const isBeside = kind === "form" ? origin !== "agent" : kind === "question" && origin === "outside";
  if (!isBeside) return [];
  return tool || Object.keys(given).length > 0 ? [{ type: "call", tool, arguments: given }] : [];
}

function essentialFacts(given: Record<string, string | false | null | undefined>): Fact[] {
  return Object.entries(given).flatMap(([label, text]) => text ? [{ label, text, essential: true }] : []);
}

function askerFacts({ origin, requested_by, owner, on_behalf_of }: InboxRequest): Fact[] {
  const person = requested_by ? requested_by.person : owner;
  return essentialFacts({
    "Asked by": requested_by?.name,
    [origin === "outside" ? "Token of" : "Agent of"]: person !== requested_by?.name && person,
    For: on_behalf_of,
  }).map((fact) => ({ ...fact, ofAsker: true }));
}

function originFacts({ rule, reason, gateway, status }: InboxRequest): Fact[] {
  return essentialFacts({
    Rule: rule && !reason?.includes(rule) && rule,
    "MCP server": gateway?.server,
    "The same call last ran": gateway?.last_ran_at && utcTime(gateway.last_ran_at),
    "Its agent last waited": gateway && status === "pending" && utcTime(gateway.last_waited_at),
  });
}

/** Adds what a request of any kind may have: a body, files, who filed it and for whom, and the rule that stopped it. */
function withAskersWords(card: Card, request: InboxRequest): Card {
  const { body, body_format } = request;
  const style = body_format === "text" ? "verbatim" : "markdown";
  const words: Block[] = body?.trim() ? [{ type: "text", text: body, style }] : [];
  const call = callBeside(request);
  return {
    ...card,
    summary: call.length > 0 && request.tool ? [{ code: request.tool }] : card.summary,
    body: [...words, ...call, ...card.body, ...attachmentBlocks(request)],
    facts: [...card.facts, ...askerFacts(request), ...originFacts(request)],
  };
}

/** Whoever fetched a request: a person's name, null for a token that has none, or undefined if that is not known. */
type Viewer = string | null | undefined;

function obstacleFor(request: InboxRequest, viewer: Viewer): string {
  if (viewer === null) return "This login belongs to no person, so its yes would not count.";
  if (viewer && hasVoted(request, viewer)) return "Your vote is counted.";
  if (viewer && isAskedBy(request, viewer)) return "This was asked by you or for you, so your yes would not count.";
  return viewer ? "You are not among those who can allow this." : "A yes of yours would not count.";
}

/** Why the one who fetched a pending request cannot allow it, or null if they can. */
export function whyWithheld(request: InboxRequest, viewer?: Viewer): string | null {
  if (request.status !== "pending" || request.may_allow) return null;
  const unnamed = request.kind === "budget" ? "an admin" : "somebody else";
  return `${obstacleFor(request, viewer)} It waits for ${request.to.length > 0 ? stillNeeded(request) : unnamed}.`;
}

/** The card for whoever fetched the request. If their yes would not count, all that it offers is a denial. */
export function cardForCaller(request: InboxRequest, viewer?: Viewer): Card {
  const card = describeCard(request);
  const withheld = whyWithheld(request, viewer);
  if (!withheld) return card;
  const asked = card.asks === "input"
    ? [{ label: "Asks", text: card.form.fields.map(({ label }) => label).join("\n") }]
    : [];
  return {
    ...card,
    withheld,
    facts: [...asked, ...card.facts],
    asks: "decision",
    actions: card.actions.filter(denies),
    form: { ...card.form, fields: [] },
    editable: undefined,
  };
}

/** The card of a request. `now` is in milliseconds, for what a card says of how long ago something happened. */
export function describeCard(request: InboxRequest, now: number = Date.now()): Card {
  const describe = Object.hasOwn(CARDS, request.kind) ? CARDS[request.kind] as Describe<InboxRequest> : unknownCard;
  const card = withTerms(withAskersWords(describe(request, now), request), request);
  return withVotes({ ...card, facts: [...card.facts, ...contextFacts(request.context)] }, request);
}
