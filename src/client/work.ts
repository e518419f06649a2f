import { LIMITS } from "../contract/limits.ts";
import type { Arguments, CallClaim, ClaimedCall } from "../contract/mod.ts";
import { Problem } from "../contract/problem-error.ts";
import { sleep } from "../support/clock.ts";
import { type Caller, callUntilAnswered, growingPause, WAIT_SECONDS } from "./retry.ts";

export interface WorkContext {
  call: ClaimedCall;
  /** Aborts once the result is no longer wanted: the turn was cancelled, or another worker has the call. */
  signal: AbortSignal;
}

/** Runs one call. What it returns is the result, as text or as JSON. What it throws is an error for the model. */
// deno-lint-ignore no-explicit-any
export type Handler<A = any> = (args: A, context: WorkContext) => unknown;

export interface WorkOptions {
  /** Stops the claiming. The calls in hand are finished and reported first. */
  signal?: AbortSignal;
  /** How many calls run at once. Default: 1. */
  concurrency?: number;
  /** Takes only this session's calls. */
  session_id?: string;
  /** How long this worker may be silent before its call counts as lost. */
  lease_seconds?: number;
}

interface Outcome {
  result: string;
  is_error?: boolean;
}

/** A cancel shows at the next renewal, so renewals are frequent even under a long lease. */
const LONGEST_RENEWAL_MS = 2000;
/** Far more than the server keeps, and far less than it refuses. */
const RESULT_CHARS = 1_000_000;

async function outcomeOf(handler: Handler<Arguments>, context: WorkContext): Promise<Outcome> {
  let value: unknown;
  try {
    value = await handler(context.call.arguments, context);
  } catch (error) {
    return { result: error instanceof Error ? error.message : String(error), is_error: true };
  }
  try {
    return { result: typeof value === "string" ? value : JSON.stringify(value) ?? "Done." };
  } catch (error) {
    // The work was done, so this must not read as a failure that the model would try again.
    return { result: `Done, but its result could not be written as JSON: ${error}` };
  }
}

/** Whether the server no longer wants the call: it has ended, is another's, or has gone with its session. */
function isUnwanted(error: unknown): boolean {
  return error instanceof Problem && (error.status === 409 || error.status === 404);
}

async function runCall(client: Caller, handler: Handler, call: ClaimedCall, claim: CallClaim): Promise<void> {
  const { claimant, lease_seconds = LIMITS.workerLeaseSeconds } = claim;
  const route = `/v1/sessions/${call.session_id}/calls/${call.id}`;
  const unwanted = new AbortController();
  const finished = new AbortController();
  const keepLease = async (): Promise<void> => {
    while (!finished.signal.aborted) {
      await sleep(Math.min(lease_seconds * 1000 / 3, LONGEST_RENEWAL_MS), finished.signal);
      await callUntilAnswered(client, "POST", `${route}/renew`, { body: { claimant } }, finished.signal);
    }
  };
  const renewing = keepLease().catch((error) => {
    // After any other fault the result may still count, so the handler is left to finish.
    if (isUnwanted(error) || error.status === 401) unwanted.abort(error);
  });
  const { result, is_error } = await outcomeOf(handler, { call, signal: unwanted.signal });
  finished.abort();
  await renewing;
  try {
    await callUntilAnswered(client, "POST", `${route}/result`, {
      body: { claimant, result: result.slice(0, RESULT_CHARS), is_error },
    });
  } catch (error) {
    if (!isUnwanted(error)) throw error;
  }
}

/**
 * Claims calls of the tools that `handlers` names, runs each once, and reports it. It rides out restarts of the server,
 * and ends when `signal` aborts. A refusal, such as that of a revoked token, is thrown once the calls in hand have ended.
 */
export async function work(
  client: Caller,
  handlers: Record<string, Handler>,
  { signal, concurrency = 1, session_id, lease_seconds }: WorkOptions = {},
): Promise<void> {
  if (!Number.isInteger(concurrency) || concurrency < 1) throw new RangeError("concurrency must be 1 or more.");
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  if (signal?.aborted) return;
  signal?.addEventListener("abort", stop);

  const takeCalls = async (): Promise<void> => {
    let pause = growingPause();
    while (!stopping.signal.aborted) {
      const claim = { claimant: crypto.randomUUID(), tools: Object.keys(handlers), session_id, lease_seconds };
      const request = { query: { wait: WAIT_SECONDS }, body: claim };
      const call = await callUntilAnswered<ClaimedCall>(client, "POST", "/v1/calls/claim", request, stopping.signal);
      if (call) {
        await runCall(client, handlers[call.name]!, call, claim);
        pause = growingPause();
      } else {
        await pause(stopping.signal);
      }
    }
  };
  const loops = await Promise.allSettled(Array.from({ length: concurrency }, () => takeCalls().finally(stop)));
  signal?.removeEventListener("abort", stop);
  for (const loop of loops) if (loop.status === "rejected") throw loop.reason;
}
