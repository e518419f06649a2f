/**
 * The gateway as a producer of calls. Each call has a log to itself, so that one token's calls never wait for each
 * other's commits. All that is here happens inside a change to such a log.
 */
import { argumentsOf, type Ending, nextRun } from "../calls/call.ts";
import { askerHasLeft, lastRequestOf, type Obstacle } from "../calls/consent.ts";
import { mayHaveRun } from "../calls/leases.ts";
import { CallMachine } from "../calls/machine.ts";
import { recordOutcome } from "../calls/outcome.ts";
import { recoveryAsk, withEarlierApprovers } from "../calls/recovery.ts";
import { LIMITS } from "../contract/mod.ts";
import type { Ask } from "../inbox/ask.ts";
import { auditRequest } from "../inbox/audit.ts";
import { openRequest } from "../inbox/open.ts";
import type { Verdict } from "../inbox/verdict.ts";
import { defaultAddressees } from "../policy/access.ts";
import type { Change } from "../store/change.ts";
import { lastRunOf } from "../store/gateway.ts";
import type { CallRow, CallRun, GatewayCall } from "../store/rows.ts";
import { timestamp } from "../support/clock.ts";
import { headAndTail } from "../support/text.ts";
import type { ToolDefinition } from "../tools/mcp/client.ts";
import type { Context } from "./context.ts";
import { summaryOf } from "./results.ts";

/** A call and its log have the same id but for its prefix. */
export function logIdOf(callId: string): string {
  return callId.replace(/^call_/, "ses_");
}

export function callIdOf(logId: string): string {
  return logId.replace(/^ses_/, "call_");
}

export function callIn(change: Change): Promise<CallRow> {
  return change.call(callIdOf(change.log.id));
}

export function noteOnCall(change: Change, { id, gateway }: CallRow, patch: Partial<GatewayCall>): void {
  change.updateCall(id, { gateway: { ...gateway!, ...patch } });
}

export function laneOf(tokenId: string, server: string): string {
  return `${tokenId} ${server}`;
}

export const NOT_RUNNING = { lane: null, runner: null, runner_until: null } as const;

/** From now on a repeat is a new call. */
export function closeCall(change: Change, { id }: CallRow): void {
  change.updateCall(id, { repeats: null, waiter_hash: null });
  if (change.log.thread_hash !== null) change.updateSession({ thread_hash: null });
}

async function started(change: Change, call: CallRow): Promise<void> {
  const request = await lastRequestOf(change, call);
  if (!request) return;
  change.updateRequest("request_updated", request, { claimed_at: change.now });
  auditRequest(change, request, { type: "request_claimed", actor: call.gateway!.caller });
}

async function stopped(change: Change, call: CallRow, obstacle: Obstacle): Promise<void> {
  const end = (status: Ending["status"], result: string): Promise<void> =>
    gatewayCalls.endWithoutRunning(change, call.id, { status, result });
  switch (obstacle.kind) {
    case "abandoned":
      return await end("cancelled", "Not run: its token has expired or was revoked.");
    case "refused":
      return await gatewayCalls.refuse(change, call.id, obstacle);
    case "changed":
      return await end("failed", obstacle.result);
    case "lapsed":
    case "needs_consent":
      // A second run is not asked about anew, since its card would hide the first.
      if (mayHaveRun(call)) return await end("failed", "the yes to go on no longer holds.");
      return change.updateCall(call.id, { status: "proposed", ...NOT_RUNNING });
  }
}

async function ended(change: Change, call: CallRow, ending: Ending): Promise<void> {
  const isKept = call.repeats === "join" || change.log.last_seq > 0;
  const keptMs = isKept ? LIMITS.gatewayKeptDays * 86_400_000 : LIMITS.gatewayUnaskedMinutes * 60_000;
  change.updateCall(call.id, { ...NOT_RUNNING, forget_at: change.now + keptMs });
  noteOnCall(change, call, { ended_at: change.now });
  if (call.repeats !== "join" || ending.status === "cancelled") closeCall(change, call);
  if (call.gateway!.left) await change.clearTimers(call.id);

  const request = call.gateway!.server ? await lastRequestOf(change, call) : null;
  if (request?.answer?.decision !== "allow" || ending.status === "unknown") return;
  const status = ending.status === "succeeded" ? "succeeded" : "failed";
  const result = headAndTail(summaryOf(ending.result), LIMITS.explanationChars);
  recordOutcome(change, request, { status, result }, call.gateway!.caller);
}

export const gatewayCalls: CallMachine = new CallMachine({
  isAbandoned: (change) => askerHasLeft(change, change.log.filed_by!),
  started,
  stopped,
  ended,
});

/** Makes the call wait for a person. Until its result is collected, a repeat joins it. */
export async function askAbout(
  { config, policy }: Context,
  change: Change,
  ask: Ask,
  tool?: ToolDefinition,
): Promise<void> {
  const call = await callIn(change);
  const { caller, server, redactions } = call.gateway!;
  const ranAt = ask.kind === "approval" ? await lastRunOf(change.db, call.repeat_hash!) : undefined;
  const source = {
    origin: "gateway" as const,
    turn_id: "",
    tool_call_id: call.id,
    tool: call.name,
    arguments: argumentsOf(call),
    redactions: redactions ? { arguments: redactions } : null,
    filed_by: change.log.filed_by,
    requested_by: caller,
    gateway: {
      server,
      annotations: tool?.annotations,
      last_waited_at: timestamp(change.now),
      last_ran_at: ranAt === undefined ? null : timestamp(ranAt),
    },
  };
  const about = ask.kind === "approval" && typeof tool?.description === "string" && tool.description.trim();
  const detail = { ...ask.detail, ...about && { description: headAndTail(about, LIMITS.explanationChars) } };
  const addressees = defaultAddressees(change.log, policy.current.approvers);
  const routed = await withEarlierApprovers(change, call, { ...ask, detail, addressees });
  const request = await openRequest(change, source, routed, config.timeouts[ask.kind]);
  change.updateCall(call.id, { request_id: request.id, repeats: "join", lane: null });
}

/** For a call that was sent, or may have been, and has no result. It is never sent again by itself. */
export async function askToRunAgain(context: Context, change: Change, why?: string): Promise<void> {
  const call = await callIn(change);
  const { server, tool } = call.gateway!;
  const run: CallRun = { ...call.run ?? { id: call.id, boot: "", started_at: change.now }, parked: "lapsed" };
  change.updateCall(call.id, { status: "started", run, ...NOT_RUNNING });
  const ask = recoveryAsk(`${tool} of ${server}`, run);
  await askAbout(context, change, why ? { ...ask, reason: `${ask.reason} ${why}` } : ask);
}

export interface Starting {
  verdict: Verdict;
  /** The identity of its server. */
  target: string;
  /** With no secrets in it. */
  tool: ToolDefinition;
}

/** Starts an allowed call in this process, or ends it, or asks about it anew. Gives its run if it has started. */
export async function startCall(
  context: Context,
  change: Change,
  { verdict, target, tool }: Starting,
): Promise<CallRun | null> {
  const call = await callIn(change);
  const run = nextRun(call, { id: change.newId("run"), boot: "", started_at: change.now });
  const changed = call.binding?.target !== target
    ? `Not run: the settings of the MCP server ${call.gateway!.server} changed after this call was made. Make it anew.`
    : null;
  if (!await gatewayCalls.start(change, call, { verdict, run, binding: { target }, changed })) {
    const lane = laneOf(change.log.filed_by!, call.gateway!.server);
    change.updateCall(call.id, {
      lane,
      runner: context.presence.id,
      runner_until: change.now + LIMITS.leaseSeconds * 1000,
    });
    return run;
  }
  if ((await callIn(change)).status === "proposed" && verdict.kind === "ask") {
    await askAbout(context, change, verdict.ask, tool);
  }
  return null;
}
