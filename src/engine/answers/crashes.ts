/**
 * A turn whose server was lost several times at one step may be the cause, or may only have been there. Nothing tells
 * the two apart, so the turn stops, and a person decides whether it gets another try.
 */
import { LIMITS } from "../../contract/mod.ts";
import { openRequest } from "../../inbox/open.ts";
import { defaultAddressees } from "../../policy/access.ts";
import type { Change } from "../../store/change.ts";
import type { RequestSource } from "../../store/rows.ts";
import { timestamp } from "../../support/clock.ts";
import type { Engine } from "../engine.ts";
import { endTurn, failTurn } from "../state/turns.ts";
import { type TurnRequest, waitForAnswer } from "./turn-request.ts";

const TOO_MANY_CRASHES = {
  code: "too_many_crashes",
  message: `The server crashed or hung ${LIMITS.takeovers} times at the same step of this turn, and nobody allowed ` +
    "another try. The server's log may say more. Send a prompt to go on.",
};

export const crashRequest: TurnRequest = {
  /** A yes is for one try, which runs apart from other such turns. */
  allow(change) {
    const { takeovers } = change.session;
    change.updateSession({ takeovers: takeovers && { ...takeovers, count: LIMITS.takeovers - 1 } });
  },
  refuse: (change) => failTurn(change, TOO_MANY_CRASHES),
};

export async function askAfterCrashes(change: Change, { config, policy }: Engine): Promise<void> {
  const { session } = change;
  const turn = await change.activeTurn();
  if (session.cancelling) return await endTurn(change, turn.id, { status: "cancelled" });
  const source: RequestSource = { origin: "turn", turn_id: turn.id, tool_call_id: "", tool: "", arguments: {} };
  const request = await openRequest(change, source, {
    kind: "recovery",
    title: `Try this turn again, after ${LIMITS.takeovers} crashes of the server?`,
    reason: null,
    detail: { started_at: timestamp(turn.created_at), crashes: LIMITS.takeovers },
    context: turn.context,
    addressees: defaultAddressees(session, policy.current.approvers),
  }, config.timeouts.recovery);
  await waitForAnswer(change, request, crashRequest);
}
