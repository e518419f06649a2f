import { type Caller, callUntilAnswered } from "../../client/retry.ts";
import { LIMITS } from "../../contract/limits.ts";
import { Problem } from "../../contract/problem-error.ts";
import { Failure } from "../cli/failure.ts";
import type { Agent } from "./agents.ts";
import { notReached } from "./connection.ts";
import type { AskingInput } from "./input.ts";
import { outlineCall } from "./outline.ts";

const NO_CHECK = "the server cannot say whether its policy names this call. Ask the person to upgrade the server";

/**
 * Whether a rule or an entry of `[[approvals]]` names the call. Throws unless the server says. Every call of the agent
 * waits for this, so a server that is away gets only the time of a restart, and one that is slow a little longer.
 */
export async function isNamedByPolicy(
  agent: Agent,
  input: AskingInput,
  client: Caller,
  stop: AbortSignal,
): Promise<boolean> {
  const away = new AbortController();
  const giveUp = (seconds: number): void => away.abort(notReached(agent, seconds));
  const timer = setTimeout(() => giveUp(LIMITS.hookReachSeconds), LIMITS.hookReachSeconds * 1000);
  const lastTry = performance.now() + LIMITS.hookCheckSeconds * 1000;
  const onRetry = (): void => void (performance.now() > lastTry && giveUp(LIMITS.hookCheckSeconds));
  const signal = AbortSignal.any([stop, away.signal]);
  const call = { body: outlineCall(agent, input, input.call), onRetry };
  try {
    const reply = await callUntilAnswered<{ rule: string | null }>(client, "POST", "/v1/inbox/check", call, signal);
    signal.throwIfAborted();
    return reply?.rule !== null;
  } catch (error) {
    throw error instanceof Problem && [404, 405].includes(error.status) ? new Failure(NO_CHECK) : error;
  } finally {
    clearTimeout(timer);
  }
}
