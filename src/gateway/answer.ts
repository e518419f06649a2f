/** What a client is answered to `tools/call`. */
import { type Arguments, Problem } from "../contract/mod.ts";
import { waitAtMost } from "../support/clock.ts";
import { messageOf } from "../support/log.ts";
import { oneLine } from "../support/text.ts";
import type { RawResult, ToolDefinition } from "../tools/mcp/client.ts";
import type { ProgressReport } from "../tools/mcp/open-call.ts";
import type { Gateway } from "./gateway.ts";
import { findOwnCall, holdCall, type Standing, type Wait } from "./hold.ts";
import { ASK_TOOL } from "./question.ts";
import { errorText, pendingResult, resultOf, type RpcError, standingOf, WAIT_TOOL } from "./results.ts";
import { type Submission, submitCall, type Waiter } from "./submit.ts";
import { findTool, type View } from "./tools.ts";

export type CallAnswer = RawResult | { error: RpcError };

export interface ToolCall {
  view: View;
  name: string;
  args: Arguments;
  waiter: Waiter;
  wait: Wait;
  onProgress?(report: ProgressReport): void;
  /** Set where `holdpoint_wait` stands in for a call whose connection was cut, so the reply must fit that tool. */
  isResumed?: boolean;
}

const INVALID_PARAMS = -32602;
/** Most calls that a rule allows are over by then, and so need no long poll. */
const QUICK_MS = 1000;
/** Progress must rise with each report, and must not get ahead of what the call's server will report. */
const SMALLEST_STEP = 1e-6;

function invalidParams(message: string): CallAnswer {
  return { error: { code: INVALID_PARAMS, message } };
}

function rising(send: ToolCall["onProgress"]): (report: Partial<ProgressReport>) => void {
  let last = -SMALLEST_STEP;
  return (report) => {
    last = report.progress !== undefined && report.progress > last ? report.progress : last + SMALLEST_STEP;
    send?.({ ...report, progress: last });
  };
}

async function definitionOf({ context }: Gateway, { call: { gateway } }: Standing): Promise<ToolDefinition> {
  const upstream = await context.upstreams.of(gateway!.caller.id!, gateway!.server);
  if (!upstream?.tools) await upstream?.ready().catch(() => {});
  const unknown = {
    name: "",
    inputSchema: { type: "object" },
    outputSchema: { additionalProperties: false },
  } as ToolDefinition;
  return upstream?.tools?.find(({ definition }) => definition.name === gateway!.tool)?.definition ?? unknown;
}

async function answerOf(gateway: Gateway, asked: ToolCall): Promise<CallAnswer> {
  const { context, runner } = gateway;
  const { view, name, args, wait } = asked;
  const report = rising(asked.onProgress);
  using listening = new DisposableStack();
  const onCall = (id: string): void => {
    asked.waiter.onCall(id);
    if (asked.onProgress && !listening.disposed) listening.use(runner.listen(id, report));
  };
  const waiter = { ...asked.waiter, onCall };
  const sentence = ({ call, request }: Standing): string => standingOf(call, request, context.policy.current.approvers);

  let id: string;
  let tool: ToolDefinition | undefined;
  if (name === WAIT_TOOL) {
    if (typeof args.id !== "string") return invalidParams(`${WAIT_TOOL} needs the id that the earlier reply gave.`);
    const found = await findOwnCall(context, args.id.trim(), view.who.id);
    if (!found) {
      return errorText(`This token has no call with the id ${oneLine(args.id, 80)}, or it is no longer kept.`);
    }
    onCall(id = found.call.id);
  } else {
    const submission: Submission = { args };
    if (name !== ASK_TOOL.name) {
      const target = await findTool(context, view, name).catch((error) => messageOf(error));
      if (typeof target === "string") return errorText(`Not run. ${target}`);
      if (!target) return invalidParams(`Unknown tool: ${oneLine(name, 200)}`);
      [submission.target, tool] = [target, target.tool.definition];
    }
    const { running, id: submitted } = await submitCall(context, runner, submission, waiter);
    let quick: Standing["call"] | undefined;
    if (running) await waitAtMost(QUICK_MS, running.then((call) => quick = call), context.clock);
    if (quick?.result && quick.repeats === null) return resultOf(quick, tool);
    id = submitted;
  }

  const standing = await holdCall(context, id, waiter, wait, (now) => report({ message: sentence(now) }));
  if (!standing) return errorText("The call was deleted in Holdpoint.");
  const { call, request } = standing;
  if (call.result === null) {
    return pendingResult(sentence(standing), request?.id ?? call.decisions.at(-1)?.request_id ?? id);
  }
  const needsSchema = asked.isResumed && (call.edited_arguments || call.run?.after_loss);
  return resultOf(call, needsSchema ? await definitionOf(gateway, standing) : tool);
}

export async function answerCall(gateway: Gateway, asked: ToolCall): Promise<CallAnswer> {
  try {
    return await answerOf(gateway, asked);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const message = gateway.context.redactor.redact(error.message);
    return error.status === 422 ? invalidParams(`Invalid ${message}`) : errorText(message);
  }
}
