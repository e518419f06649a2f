import { type Arguments, LIMITS } from "../../contract/mod.ts";
import type { FormAnswer } from "../../store/rows.ts";
import { sleep } from "../../support/clock.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import { argumentParser } from "../arguments/parser.ts";
import type { Schema } from "../arguments/schema.ts";
import { DETACH, LOST, type RunResult, type Tool } from "../tool.ts";
import type { CallParams, RawResult, ToolDefinition } from "./client.ts";
import { formOf, storable } from "./elicitation.ts";
import type { OfferedTool } from "./offer.ts";
import type { Progress } from "./open-call.ts";
import { MAY_HAVE_RUN, outcomeOf } from "./result.ts";

export interface Provider {
  name: string;
  /** Differs for a server of the same name with other settings. */
  identity: string;
  call(tool: ToolDefinition, params: CallParams, signal: AbortSignal): Promise<Progress>;
  /** Answers a call that is open on this process's connection. Null if there is no such call any more. */
  answer(callId: string, answer: FormAnswer, signal: AbortSignal): Promise<Progress | null>;
  abandonOpenCall(): void;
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
interface Leg {
  provider: Provider;
  definition: ToolDefinition;
  args: Arguments;
  signal: AbortSignal;
}

/** The pause before calling a server that asked to be called again, and for no input. */
const RETRY_MS = 250;

async function askPerson({ provider }: Leg, request: unknown, waiting: Waiting): Promise<RunResult> {
  try {
    const ask = await formOf(provider.name, request, (text) => provider.redact(text));
    return { ask, state: waiting, heldInMemory: "openCall" in waiting };
  } catch (error) {
    throw new Error(`${messageOf(error)} ${MAY_HAVE_RUN}`);
  }
}

function retryOf({ provider }: Leg, reply: RawResult): Retry {
  const unanswered = Object.entries(storable(reply, (text) => provider.redact(text)).inputRequests ?? {});
  // The state is the server's own, and must go back to it unchanged.
  return { unanswered, inputResponses: {}, requestState: reply.requestState as string | undefined };
}

/** Asks the next of the server's questions, or calls it again once all are answered. */
async function goOn(leg: Leg, retry: Retry, rounds: number): Promise<RunResult> {
  const { unanswered: [next], inputResponses, requestState } = retry;
  if (next) return await askPerson(leg, next[1], { rounds, retry });
  const hasAnswers = Object.keys(inputResponses).length > 0;
  if (!hasAnswers) await sleep(RETRY_MS, leg.signal);
  const params = { arguments: leg.args, requestState, ...hasAnswers && { inputResponses } };
  return await resultOf(leg, await leg.provider.call(leg.definition, params, leg.signal), rounds);
}

async function resultOf(leg: Leg, progress: Progress, earlierRounds: number): Promise<RunResult> {
  if ("reply" in progress && progress.reply.resultType !== "input_required") {
    return outcomeOf(progress.reply, (text) => leg.provider.redact(text));
  }
  const retry = "reply" in progress ? retryOf(leg, progress.reply) : null;
  const rounds = earlierRounds + (retry?.unanswered.length || 1);
  if (rounds > LIMITS.mcpInputRounds) {
    throw new Error(`it asked for input more than ${LIMITS.mcpInputRounds} times in one call. ${MAY_HAVE_RUN}`);
  }
  if ("reply" in progress) return await goOn(leg, retry!, rounds);
  return await askPerson(leg, progress.request, { rounds, openCall: progress.call.id });
}

async function resume(leg: Leg, waiting: Waiting, answer: FormAnswer): Promise<RunResult> {
  if ("openCall" in waiting) {
    const progress = await leg.provider.answer(waiting.openCall, answer, leg.signal);
    return progress ? await resultOf(leg, progress, waiting.rounds) : LOST;
  }
  const { unanswered: [asked, ...unanswered], inputResponses, requestState } = waiting.retry;
  const retry = { unanswered, inputResponses: { ...inputResponses, [asked![0]]: answer }, requestState };
  return await goOn(leg, retry, waiting.rounds);
}

/** A server's word that a tool only reads is not taken: each call is gated, and none is repeated by itself. */
export function mcpTool(provider: Provider, { definition, spec }: OfferedTool): Tool<Arguments> {
  const title = `Use ${oneLine(definition.name, 200)} of the MCP server ${provider.name}`;
  return {
    name: spec.name,
    spec: () => spec,
    parse: argumentParser(definition.inputSchema as Schema),
    intent: () => ({ effect: "connector", service: provider.identity, title, annotations: definition.annotations }),

    async run(args, _intent, { signal, input }) {
      const leg = { provider, definition, args, signal };
      try {
        if (input) return await resume(leg, input.state as Waiting, input.answer);
        return await resultOf(leg, await provider.call(definition, { arguments: args }, signal), 0);
      } catch (error) {
        provider.abandonOpenCall();
        if (signal.reason === DETACH) throw error;
        if (signal.aborted) return LOST;
        return { status: "failed", result: `The MCP server ${provider.name} failed: ${messageOf(error)}` };
      }
    },
  };
}
