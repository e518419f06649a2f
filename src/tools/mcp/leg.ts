/** One call of an MCP server's tool, through any forms that it asks for. */
import { isDeepStrictEqual } from "node:util";
import { type Arguments, LIMITS } from "../../contract/mod.ts";
import type { FormAnswer } from "../../store/rows.ts";
import { sleep } from "../../support/clock.ts";
import { messageOf } from "../../support/log.ts";
import { type InputNeeded, LOST } from "../tool.ts";
import type { CallParams, RawResult, ToolDefinition } from "./client.ts";
import { formOf, storable } from "./elicitation.ts";
import type { CallOptions, Progress } from "./open-call.ts";
import { ErrorReply, MayHaveRun } from "./result.ts";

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
  /** What each of `inputResponses` answers. Kept only for the server's first reply, which alone may be asked for again. */
  firstForms?: Record<string, unknown>;
}

/** How a call came to be sent: afresh, to go on, or afresh in place of a `Retry` whose state the server refused. */
type Sending = "first" | "further" | Retry;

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

function retryOf({ provider }: Leg, reply: RawResult, sending: Sending): Retry {
  const forms = storable(reply, (text) => provider.redact(text)).inputRequests as Retry["firstForms"] ?? {};
  // The state is the server's own, and must go back to it unchanged.
  const requestState = reply.requestState as string | undefined;
  const retry = { unanswered: Object.entries(forms), inputResponses: {}, requestState };
  if (sending === "further") return retry;
  return { ...sending === "first" ? retry : withAnswersOf(sending, retry), firstForms: forms };
}

/** An answer is used once, and only for the very form that its person saw. The form's key may have changed. */
function withAnswersOf({ firstForms = {}, inputResponses: answers }: Retry, retry: Retry): Retry {
  const unused = new Set(Object.keys(answers));
  const reused: [string, FormAnswer][] = [];
  const unanswered = retry.unanswered.filter(([key, form]) => {
    const same = [...unused].filter((it) => isDeepStrictEqual(firstForms[it], form));
    const match = same.includes(key) ? key : same.length === 1 ? same[0] : undefined;
    if (match === undefined) return true;
    unused.delete(match);
    reused.push([key, answers[match]!]);
    return false;
  });
  return { ...retry, unanswered, inputResponses: Object.fromEntries(reused) };
}

/** The state has expired, or was signed before the server's restart. The server says so before its tool runs. */
function refusesState(error: unknown): boolean {
  return error instanceof ErrorReply &&
    (error.sent.data as { reason?: unknown } | null | undefined)?.reason === "invalid_request_state";
}

async function callAfresh(leg: Leg, rounds: number, sending: Sending): Promise<LegResult> {
  return await resultOf(leg, await leg.provider.call(leg.definition, { arguments: leg.args }, leg), rounds, sending);
}

/**
 * Asks the next of the server's questions, or calls it again once all are answered. `isFresh` says that no person has
 * been waited for since the server gave its state, so a new state would fare no better.
 */
async function goOn(leg: Leg, retry: Retry, rounds: number, isFresh: boolean): Promise<LegResult> {
  const { unanswered: [next], inputResponses, requestState } = retry;
  if (next) return await askPerson(leg, next[1], { rounds, retry });
  const hasAnswers = Object.keys(inputResponses).length > 0;
  if (!hasAnswers) await sleep(RETRY_MS, leg.signal);
  const params = { arguments: leg.args, requestState, ...hasAnswers && { inputResponses } };
  let progress: Progress;
  try {
    progress = await leg.provider.call(leg.definition, params, leg);
  } catch (error) {
    if (isFresh || !refusesState(error)) throw error;
    // Past its first reply the server may have acted on an answer, and would again. Only a person can risk that.
    return retry.firstForms ? await callAfresh(leg, rounds, retry) : LOST;
  }
  return await resultOf(leg, progress, rounds);
}

async function resultOf(
  leg: Leg,
  progress: Progress,
  earlierRounds: number,
  sending: Sending = "further",
): Promise<LegResult> {
  if ("reply" in progress && progress.reply.resultType !== "input_required") return progress;
  const retry = "reply" in progress ? retryOf(leg, progress.reply, sending) : null;
  const rounds = earlierRounds + (retry?.unanswered.length || 1);
  if (rounds > LIMITS.mcpInputRounds) {
    if ("call" in progress) progress.call.abandon();
    throw new MayHaveRun(`it asked for input more than ${LIMITS.mcpInputRounds} times in one call.`);
  }
  if ("reply" in progress) return await goOn(leg, retry!, rounds, true);
  return await askPerson(leg, progress.request, { rounds, openCall: progress.call.id });
}

async function resume(leg: Leg, waiting: Waiting, answer: FormAnswer): Promise<LegResult> {
  if ("openCall" in waiting) {
    const progress = await leg.provider.answer(waiting.openCall, answer, leg);
    return progress ? await resultOf(leg, progress, waiting.rounds) : LOST;
  }
  const { unanswered: [asked, ...unanswered], inputResponses } = waiting.retry;
  const retry = { ...waiting.retry, unanswered, inputResponses: { ...inputResponses, [asked![0]]: answer } };
  return await goOn(leg, retry, waiting.rounds, false);
}

/** `input` is what an earlier leg left, with the answer to its form. */
export async function runLeg(leg: Leg, input?: { state: unknown; answer: FormAnswer }): Promise<LegResult> {
  if (input) return await resume(leg, input.state as Waiting, input.answer);
  return await callAfresh(leg, 0, "first");
}
