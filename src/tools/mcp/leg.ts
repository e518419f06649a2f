/** One call of an MCP server's tool, through any forms that it asks for. */
import { type Arguments, LIMITS } from "../../contract/mod.ts";
import type { FormAnswer } from "../../store/rows.ts";
import { sleep } from "../../support/clock.ts";
import { messageOf } from "../../support/log.ts";
import { type InputNeeded, LOST } from "../tool.ts";
import type { CallParams, RawResult, ToolDefinition } from "./client.ts";
import { formOf, storable } from "./elicitation.ts";
import type { CallOptions, Progress } from "./open-call.ts";
import { MayHaveRun } from "./result.ts";

export interface Provider {
  name: string;
  /** Differs for a server of the same name with other settings. */
  identity: string;
  call(tool: ToolDefinition, params: CallParams, options: CallOptions): Promise<Progress>;
  /** Answers a call that is open on this process's connection. Null if there is no such call any more. */
  answer(callId: string, answer: FormAnswer, options: CallOptions): Promise<Progress | null>;
  /** Without an id, all of them. */
  abandonOpenCalls(callId?: string): void;
  redact(text: string): string;
}

/** From MCP 2026-07-28 on, a server that needs input ends the call, and is called again with the answers. */
interface Retry {
  /** The first is the one that a person is being asked. */
  unanswered: [key: string, request: unknown][];
  inputResponses: Record<string, FormAnswer>;
  requestState?: string;
}

/** What is stored while a person is asked. `rounds` counts the server's requests for input in this call. */
type Waiting = { rounds: number } & ({ retry: Retry } | { openCall: string });

/** One run of a call, from its start or from an answer, to its result or the next form. */
export interface Leg extends CallOptions {
  provider: Provider;
  definition: ToolDefinition;
  args: Arguments;
}

export type LegResult = { reply: RawResult } | InputNeeded | typeof LOST;

/** The pause before calling a server that asked to be called again, and for no input. */
const RETRY_MS = 250;

async function askPerson({ provider }: Leg, request: unknown, waiting: Waiting): Promise<LegResult> {
  try {
    const ask = await formOf(provider.name, request, (text) => provider.redact(text));
    return { ask, state: waiting, heldInMemory: "openCall" in waiting };
  } catch (error) {
    if ("openCall" in waiting) provider.abandonOpenCalls(waiting.openCall);
    throw new MayHaveRun(messageOf(error));
  }
}

function retryOf({ provider }: Leg, reply: RawResult): Retry {
  const unanswered = Object.entries(storable(reply, (text) => provider.redact(text)).inputRequests ?? {});
  // The state is the server's own, and must go back to it unchanged.
  return { unanswered, inputResponses: {}, requestState: reply.requestState as string | undefined };
}

/** Asks the next of the server's questions, or calls it again once all are answered. */
async function goOn(leg: Leg, retry: Retry, rounds: number): Promise<LegResult> {
  const { unanswered: [next], inputResponses, requestState } = retry;
  if (next) return await askPerson(leg, next[1], { rounds, retry });
  const hasAnswers = Object.keys(inputResponses).length > 0;
  if (!hasAnswers) await sleep(RETRY_MS, leg.signal);
  const params = { arguments: leg.args, requestState, ...hasAnswers && { inputResponses } };
  return await resultOf(leg, await leg.provider.call(leg.definition, params, leg), rounds);
}

async function resultOf(leg: Leg, progress: Progress, earlierRounds: number): Promise<LegResult> {
  if ("reply" in progress && progress.reply.resultType !== "input_required") return progress;
  const retry = "reply" in progress ? retryOf(leg, progress.reply) : null;
  const rounds = earlierRounds + (retry?.unanswered.length || 1);
  if (rounds > LIMITS.mcpInputRounds) {
    if ("call" in progress) progress.call.abandon();
    throw new MayHaveRun(`it asked for input more than ${LIMITS.mcpInputRounds} times in one call.`);
  }
  if ("reply" in progress) return await goOn(leg, retry!, rounds);
  return await askPerson(leg, progress.request, { rounds, openCall: progress.call.id });
}

async function resume(leg: Leg, waiting: Waiting, answer: FormAnswer): Promise<LegResult> {
  if ("openCall" in waiting) {
    const progress = await leg.provider.answer(waiting.openCall, answer, leg);
    return progress ? await resultOf(leg, progress, waiting.rounds) : LOST;
  }
  const { unanswered: [asked, ...unanswered], inputResponses, requestState } = waiting.retry;
  const retry = { unanswered, inputResponses: { ...inputResponses, [asked![0]]: answer }, requestState };
  return await goOn(leg, retry, waiting.rounds);
}

/** `input` is what an earlier leg left, with the answer to its form. */
export async function runLeg(leg: Leg, input?: { state: unknown; answer: FormAnswer }): Promise<LegResult> {
  if (input) return await resume(leg, input.state as Waiting, input.answer);
  return await resultOf(leg, await leg.provider.call(leg.definition, { arguments: leg.args }, leg), 0);
}
