/**
 * An outside asker as a producer of calls, which it runs itself. Its call has the id of its request, and gets a row
 * only when it is claimed: most askers make no claim, and the request holds the arguments. A claim has no lease, so it
 * is never given up or handed on, whatever becomes of its claimant.
 */
import { type Actor, type InboxRequest, type NewOutcome, Problem } from "../contract/mod.ts";
import { auditRequest } from "../inbox/audit.ts";
import { byRule, closeRequest, closingBy, isUnusedYes } from "../inbox/close.ts";
import { hasLapsed } from "../inbox/expiry.ts";
import type { Inbox, Judge } from "../inbox/inbox.ts";
import { readRequest, requestState, showRequest } from "../inbox/list.ts";
import { hasSecretsOf, restoreArguments } from "../inbox/redact.ts";
import { askAgain } from "../inbox/restored.ts";
import type { Verdict } from "../inbox/verdict.ts";
import type { Change } from "../store/change.ts";
import { isWhole } from "../store/requests.ts";
import type { CallRow, RequestRow, StoredRequest } from "../store/rows.ts";
import { jsonHash } from "../support/ids.ts";
import { PROPOSED } from "./call.ts";
import { askerHasLeft, type Obstacle, yesOf } from "./consent.ts";
import { CallMachine, whyNotClaimant } from "./machine.ts";
import { recordOutcome } from "./outcome.ts";

const outsideCalls = new CallMachine({
  isAbandoned: async (change, { id }) => await askerHasLeft(change, (await change.requests.get(id)).filed_by!),

  async started(change, call) {
    const request = await change.requests.get(call.id);
    change.addCall(call);
    change.updateRequest("request_updated", request, { claimed_at: change.now });
    auditRequest(change, request, { type: "request_claimed", arguments: request.answer?.arguments });
  },

  async stopped(change, { id }, obstacle) {
    const request = await change.requests.get(id);
    if (obstacle.kind === "abandoned") await closeRequest(change, request, { status: "cancelled" });
    if (obstacle.kind === "refused") await closeRequest(change, request, closingBy(obstacle));
    if (obstacle.kind === "needs_consent") await askAgain(change, request, obstacle.ask);
    if (obstacle.kind !== "lapsed") return;
    if (hasLapsed(request, change.now)) {
      await closeRequest(change, request, { status: "expired", decider: byRule("timeout") });
    } else await askAgain(change, request);
  },

  async ended(change, { id }, { status, result }) {
    const outcome = { status: status as NewOutcome["status"], result: JSON.parse(result) };
    recordOutcome(change, await change.requests.get(id), outcome);
  },
});

/** The call of a request that has been allowed, and not yet claimed. */
function allowedCall(request: StoredRequest): CallRow {
  const { id, session_id, tool: name } = request;
  const { decisions, yes } = yesOf(request);
  const place = { session_id, id, turn_id: "", message_position: 0, position: 0 };
  return { ...PROPOSED, ...place, name, arguments: {}, status: "allowed", decisions, binding: { yes } };
}

/** Even a yes by a rule lapses, and its asker must then ask anew. So a rule counts here only for a yes that is good. */
function verdictOn(change: Change, request: StoredRequest, judge: Judge): Verdict {
  const verdict = judge();
  const isStale = request.restored_yes || hasLapsed(request, change.now);
  if (verdict && !(isStale && verdict.kind === "run")) return verdict;
  const { kind, summary: title } = request;
  return { kind: "ask", ask: { kind, title, reason: null, detail: { grant: null } }, reviewable: false };
}

function explain(obstacle: Obstacle, request: StoredRequest, now: number): string {
  if (obstacle.kind === "abandoned") {
    return "The token that asked has expired or been revoked, and its yes has ended with it.";
  }
  if (obstacle.kind === "refused") return `It was allowed, but now ${obstacle.reason}.`;
  if (obstacle.kind === "needs_consent") {
    const who = obstacle.ask.required?.to.join(" or ") ?? "a person";
    return `By the policy as it is now, ${who} must allow it, so the request is pending again.`;
  }
  if (!hasLapsed(request, now)) return "The yes comes from a restored backup, so the request is pending again.";
  return `The yes was good for ${request.valid_ms! / 1000} seconds, and was not claimed in time. Ask with a new key.`;
}

const REFUSALS = {
  not_claimed: "Nobody has claimed this request. Claim it first.",
  already_claimed: "Another claimant has claimed this approval, and it is good for one use.",
  already_reported: "Another outcome has been recorded, and it stands.",
};

type Refusal = keyof typeof REFUSALS | { notAllowed: string };

/** Commits `work` whatever it gives. Gives the request, or throws the refusal as a 409 with it. */
async function changeRequest(
  { store, changes }: Inbox,
  id: string,
  actor: Actor | undefined,
  work: (change: Change, request: StoredRequest) => Promise<Refusal | null>,
): Promise<InboxRequest> {
  const { session_id } = await requestState(store, id);
  const refusal = await changes.change(
    session_id,
    async (change) => work(change, await change.requests.get(id)),
    actor,
  );
  const request = await showRequest(store, id);
  if (typeof refusal === "string") throw new Problem(409, refusal, REFUSALS[refusal], { request });
  if (refusal) throw new Problem(409, "not_allowed", refusal.notAllowed, { request });
  return request;
}

/**
 * Like `changeRequest`, for work that needs the policy's verdict on the request as it was allowed. That is prepared
 * before the commit, and anew if the request has been answered since it was read.
 */
async function changeJudged(
  inbox: Inbox,
  id: string,
  actor: Actor | undefined,
  work: (change: Change, request: StoredRequest, verdict: () => Verdict) => Promise<Refusal | null>,
): Promise<InboxRequest> {
  const remembered = inbox.store.remembered.request(id);
  let seen: RequestRow = remembered && isWhole(remembered) ? remembered : await readRequest(inbox.store, id);
  while (true) {
    const { answer, redactions, closed_at } = seen;
    const judge = isUnusedYes(seen) ? await inbox.examine(seen, { answer: answer!, redactions }) : null;
    let isOutdated = false;
    const shown = await changeRequest(inbox, id, actor, async (change, request) => {
      isOutdated = isUnusedYes(request) && (!judge || request.closed_at !== closed_at);
      return isOutdated ? null : await work(change, request, () => verdictOn(change, request, judge!));
    });
    if (!isOutdated) return shown;
    seen = await readRequest(inbox.store, id);
  }
}

function whyUnclaimable(
  { redactor }: Inbox,
  { origin, kind, status, answer, redactions }: StoredRequest,
): string | null {
  if (origin !== "outside") return "An agent opened this request, and acts on its answer itself.";
  if (kind !== "approval") return `Only an approval can be claimed, and this is a ${kind}.`;
  if (status !== "resolved") return `The request has not been allowed: it is ${status}.`;
  if (answer?.decision !== "allow") return "The request was denied.";
  if (hasSecretsOf(redactor, Object.values(redactions ?? {}).flat())) return null;
  return "Its arguments held a secret that this server does not have, so they cannot be given back.";
}

/** The request for its claimant alone, who must act on the real values. */
function withSecrets(
  { redactor }: Inbox,
  request: InboxRequest,
  redactions: StoredRequest["redactions"],
): InboxRequest {
  const { answer, arguments: given } = request;
  const edit = answer?.arguments && { arguments: restoreArguments(redactor, answer.arguments, redactions?.edit) };
  return {
    ...request,
    arguments: restoreArguments(redactor, given, redactions?.arguments),
    answer: { ...answer, ...edit },
  };
}

export async function claimRequest(inbox: Inbox, id: string, claimant: string, actor?: Actor): Promise<InboxRequest> {
  let redactions: StoredRequest["redactions"] = null;
  const claimed = await changeJudged(inbox, id, actor, async (change, request, verdict) => {
    redactions = request.redactions;
    const notAllowed = whyUnclaimable(inbox, request);
    if (notAllowed) return { notAllowed };
    if (request.claimed_at !== null) return whyNotClaimant(await change.call(id), jsonHash(claimant));
    const obstacle = await outsideCalls.claim(change, allowedCall(request), verdict(), jsonHash(claimant), null);
    return obstacle && { notAllowed: explain(obstacle, request, change.now) };
  });
  return withSecrets(inbox, claimed, redactions);
}

/** The first outcome stands. A repeat of it succeeds, so that a claimant whose reply was lost can send it again. */
export function reportOutcome(
  inbox: Inbox,
  id: string,
  { claimant, status, result = null }: NewOutcome,
  actor?: Actor,
): Promise<InboxRequest> {
  return changeRequest(inbox, id, actor, async (change, { claimed_at, outcome }) => {
    const call = claimed_at === null ? undefined : await change.call(id);
    const refusal = whyNotClaimant(call, jsonHash(claimant));
    if (refusal) return refusal;
    if (outcome) {
      return outcome.status === status && jsonHash(outcome.result) === jsonHash(result) ? null : "already_reported";
    }
    await outsideCalls.report(change, call!, { status, result: JSON.stringify(result) });
    return null;
  });
}

/**
 * The request as its own asker is to find it: one that makes no claim must not be handed a stale yes either. A yes is
 * looked at when somebody comes for it, and not by a timer, since the record of one that was acted on at once must not
 * turn into an expiry.
 */
export async function withoutStaleYes(inbox: Inbox, shown: InboxRequest): Promise<InboxRequest> {
  const { id, answer, closed_at, claimed_at, valid_until, restored_from } = shown;
  const isOld = valid_until !== null && Date.parse(valid_until) <= inbox.store.database.now();
  if (answer?.decision !== "allow" || claimed_at) return shown;
  if (!isOld && !restored_from && closed_at! >= inbox.policy.current.loaded_at) return shown;
  return await changeJudged(inbox, id, undefined, async (change, request, verdict) => {
    if (isUnusedYes(request)) await outsideCalls.check(change, allowedCall(request), verdict());
    return null;
  });
}
