/** What the answers to the gateway's requests do to its calls. */
import { earlierVotes } from "../calls/consent.ts";
import { giveInput, unfilled } from "../calls/input.ts";
import { decisionOf, explainRefusal } from "../calls/refusal.ts";
import { choicesText } from "../contract/cards/outcome.ts";
import { type Answer, type Arguments, invalid, Problem } from "../contract/mod.ts";
import { closeRequest } from "../inbox/close.ts";
import type { Asked, DeliverAnswer, Edit, Judge, Origin } from "../inbox/inbox.ts";
import { choicesFor } from "../inbox/kinds/question.ts";
import { realArguments } from "../inbox/redact.ts";
import type { Change } from "../store/change.ts";
import type { RequestRow, RequestRowOf, StoredRequest } from "../store/rows.ts";
import { messageOf } from "../support/log.ts";
import { callIn, gatewayCalls, noteOnCall } from "./calls.ts";
import type { Context } from "./context.ts";
import { examineCall, judgedName } from "./judge.ts";
import { examineQuestion } from "./question.ts";
import type { Runner } from "./runner.ts";

function toolOf({ tool, gateway }: Pick<Asked, "tool" | "gateway">): string {
  return tool.slice(judgedName(gateway!.server, "").length);
}

/** An edit must fit the tool, as the call did. */
async function checkEdit({ upstreams }: Context, request: RequestRow, edit: Arguments): Promise<void> {
  const upstream = await upstreams.of(request.filed_by!, request.gateway!.server);
  try {
    if (!upstream?.tools) await upstream?.ready();
    const tool = upstream?.tools?.find(({ definition }) => definition.name === toolOf(request));
    if (!tool) throw new Error("the tool is no longer offered");
    tool.parse(edit);
  } catch (error) {
    throw error instanceof Problem ? error : invalid("arguments", `cannot be checked: ${messageOf(error)}`);
  }
}

function answerQuestion(request: RequestRowOf<"question">, answer: Answer): DeliverAnswer {
  const result = JSON.stringify({ answer: choicesText(choicesFor(request.detail.questions[0]!, answer)) });
  return async (change, closed) => {
    const { id, decisions } = await callIn(change);
    change.updateCall(id, { decisions: [...decisions, ...earlierVotes(closed)] });
    await gatewayCalls.end(
      change,
      id,
      { status: "succeeded", result },
      decisionOf(closed, "allow", answer.reason ?? null),
    );
  };
}

async function refuse(runner: Runner, change: Change, closed: StoredRequest): Promise<void> {
  const id = closed.tool_call_id;
  if (closed.kind === "form") {
    await giveInput(change, id, unfilled(closed));
    return await runner.makeReady(change);
  }
  if (closed.status === "cancelled") {
    return await gatewayCalls.endWithoutRunning(change, id, {
      status: "cancelled",
      result: "Not run: its request was withdrawn.",
    });
  }
  const { reason, why } = explainRefusal(closed);
  const result = `${closed.kind === "question" ? "The question was not answered" : "Not run"}: ${why}`;
  await gatewayCalls.endWithoutRunning(change, id, { status: "denied", result }, decisionOf(closed, "deny", reason));
}

export function gatewayOrigin(context: Context, runner: Runner): Origin {
  return {
    async accept(request, answer) {
      if (request.kind === "question") return answerQuestion(request as RequestRowOf<"question">, answer);
      const { arguments: edit, values } = answer;
      if (edit) await checkEdit(context, request, edit);
      return async (change, closed) => {
        if (closed.kind === "form") await giveInput(change, closed.tool_call_id, { action: "accept", content: values });
        else await gatewayCalls.allowByAnswer(change, closed, { edited_arguments: edit });
        if (edit) noteOnCall(change, await callIn(change), { redactions: closed.redactions?.edit });
        await runner.makeReady(change);
      };
    },
    refuse: (change, closed) => refuse(runner, change, closed),
  };
}

/** It needs no server: a request has all that the policy reads of its tool. */
export async function examineRequest(context: Context, asked: Asked, edit?: Edit): Promise<Judge> {
  const { kind, requested_by, gateway } = asked;
  if (kind === "question") return await examineQuestion(context, requested_by!, asked.arguments);
  // The call of either was allowed before it started, and is judged again if it goes on.
  if (kind !== "approval") return () => null;
  const args = realArguments(context.redactor, asked, edit);
  const tool = { name: toolOf(asked), annotations: gateway!.annotations };
  return await examineCall(context, requested_by!, gateway!.server, tool, args);
}

/** Withdraws the request of a call whose caller left, and has not come back. */
export async function onCallerLeft(runner: Runner, change: Change): Promise<void> {
  const call = await callIn(change);
  const { request_id, run, gateway } = call;
  // Or a later waiter with the same JSON-RPC id would be taken for the one that left.
  noteOnCall(change, call, { left: undefined });
  if (request_id === null || run || gateway!.told) return;
  const request = await change.requests.get(request_id);
  await refuse(runner, change, await closeRequest(change, request, { status: "cancelled" }));
}
