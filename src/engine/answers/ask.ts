import { argumentsOf } from "../../calls/call.ts";
import { withEarlierApprovers } from "../../calls/recovery.ts";
import type { RequestKind } from "../../contract/mod.ts";
import { byRule, closeRequest } from "../../inbox/close.ts";
import { openRequest } from "../../inbox/open.ts";
import { type Ask } from "../../inbox/ask.ts";
import { defaultAddressees } from "../../policy/access.ts";
import type { Change } from "../../store/change.ts";
import { loadContent } from "../../store/requests.ts";
import type { RequestSource, StoredRequest } from "../../store/rows.ts";
import type { Engine } from "../engine.ts";
import { applyAcceptance, applyRefusal } from "./apply.ts";
import { turnEffectOf } from "./turn-origin.ts";
import { denyUnattended, NOBODY_TO_ALLOW } from "./turn-request.ts";
import { effectOf } from "./effects.ts";

async function answerUnattended(change: Change, request: StoredRequest): Promise<void> {
  if (request.origin === "turn") return await denyUnattended(change, request, turnEffectOf(request));
  // No rule answers in the place of named people: it can only deny.
  const byItself = request.routing ? undefined : effectOf(request).unattended;
  const { answer = NOBODY_TO_ALLOW, outcome } = byItself?.(await loadContent(change.db, request)) ?? {};
  const closed = await closeRequest(change, request, { status: "resolved", decider: byRule("unattended"), answer });
  if (outcome) await applyAcceptance(change, closed, { outcome });
  else await applyRefusal(change, closed);
}

/** Makes a call wait for a person. If the session leaves this kind unattended, a rule answers in the same commit. */
export async function askAboutCall(change: Change, id: string, ask: Ask, { config, policy }: Engine): Promise<void> {
  const call = await change.call(id);
  const source: RequestSource = {
    origin: "call",
    turn_id: call.turn_id,
    tool_call_id: id,
    tool: call.name,
    arguments: argumentsOf(call),
  };
  const { context } = await change.activeTurn();
  const addressees = defaultAddressees(change.session, policy.current.approvers);
  const request = await openRequest(
    change,
    source,
    { ...await withEarlierApprovers(change, call, ask), context, addressees },
    config.timeouts[ask.kind],
  );
  change.updateCall(id, { request_id: request.id });
  if (change.session.unattended.includes(ask.kind)) await answerUnattended(change, request);
}

/** Changes which kinds a rule answers. It answers those that are already pending too, so that none is left waiting. */
export async function setUnattended(change: Change, kinds: RequestKind[]): Promise<void> {
  change.updateSession({ unattended: [...new Set(kinds)] });
  for (const request of await change.requests.pending()) {
    if (kinds.includes(request.kind)) await answerUnattended(change, request);
  }
}
