import { LIMITS } from "../../contract/mod.ts";
import { failsAnyPrompt, ModelError, type Reply, replyOrError } from "../../models/model.ts";
import { deleteToolImages } from "../../store/images.ts";
import type { Engine } from "../engine.ts";
import type { Claim } from "../scheduler/claim.ts";
import { countUsage } from "../state/budget.ts";
import { discardDraft } from "../state/turns.ts";
import { compact, type Compacted, likelyCauses, nearlyFull, pastOf, storeCompaction } from "./compaction.ts";
import { countIfAbandoned } from "./count-cancel.ts";
import { Draft } from "./draft.ts";
import type { ModelInput } from "./model-input.ts";

/** What came of asking the model. None of it is stored yet, except the deltas that the draft has sent. */
export interface Attempt {
  result: Reply | ModelError;
  draft?: Draft;
  /** The summary that the reply was made from, where that has to be stored with it. */
  compacted?: Compacted;
}

/** How many retries `error` is worth in all. */
export function retriesFor({ retryDelays }: Engine, { failure }: ModelError): number {
  return failure.remedy === "retry" ? Math.min(retryDelays.length, failure.mostRetries ?? Infinity) : 0;
}

async function streamReply(engine: Engine, claim: Claim, input: ModelInput): Promise<Attempt> {
  const { session } = claim.state;
  const draft = new Draft(engine, claim);
  const result = await replyOrError(input.model, {
    sessionId: session.id,
    position: session.model_calls,
    preamble: input.preamble,
    summary: input.compaction?.summary ?? null,
    history: input.history,
    signal: claim.signal,
    onAbandoned: countIfAbandoned(engine, claim, input.model.name),
    onDelta: (type, text) => draft.add(type, text),
  }).finally(() => draft.close());

  const calls = result instanceof ModelError ? 0 : result.parts.filter(({ type }) => type === "call").length;
  if (calls <= LIMITS.callsPerReply) return { result, draft };
  const message = `The model's reply has more than the limit of ${LIMITS.callsPerReply} calls.`;
  const error = new ModelError(message, { type: "ReplyTooLargeError", remedy: "none" });
  error.usage = result.usage;
  return { result: error, draft };
}

/** Takes back what a failed call streamed and counts its tokens, so that another can follow within the attempt. */
async function setAside(
  { config }: Engine,
  claim: Claim,
  { model }: ModelInput,
  { message, failure, usage }: ModelError,
): Promise<Attempt> {
  await claim.commit(async (change) => {
    discardDraft(change);
    await countUsage(change, config.prices, model.name, usage);
  });
  return { result: new ModelError(message, failure) };
}

async function compactNow(engine: Engine, claim: Claim, input: ModelInput): Promise<Attempt | "shortened"> {
  const compacted = await compact(engine, claim, input, "too long");
  if (compacted instanceof ModelError) return { result: new ModelError(compacted.message, compacted.failure) };
  await claim.commit((change) => storeCompaction(change, compacted));
  return "shortened";
}

/**
 * A model that cannot see, or an image that its provider will not take, must not end the turn of an agent that only
 * read a file. The model is told that the images are left out, and can read them again. False if there were none.
 */
async function dropToolImages(engine: Engine, claim: Claim, input: ModelInput, error: ModelError): Promise<boolean> {
  const ids = input.history.flatMap(({ images }) => images[0]?.message_id ?? []);
  if (ids.length === 0 || failsAnyPrompt(error.failure.type)) return false;
  await setAside(engine, claim, input, error);
  await claim.commit(({ db }) => deleteToolImages(db, claim.sessionId, ids));
  return true;
}

/** Asks again from a summary, for each likely cause. One is kept only if it helps, so a wrong guess costs no context. */
async function tryLikelyCauses(engine: Engine, claim: Claim, input: ModelInput, error: ModelError): Promise<Attempt> {
  const failed = await setAside(engine, claim, input, error);
  for (const cause of likelyCauses(claim, input, error)) {
    const compacted = await compact(engine, claim, input, cause);
    if (compacted instanceof ModelError) break;
    const attempt = await streamReply(engine, claim, { ...input, ...compacted });
    if (!(attempt.result instanceof ModelError)) return { ...attempt, compacted };
    if (!attempt.result.failure.mayBeHistory) return attempt;
    await setAside(engine, claim, input, attempt.result);
  }
  return failed;
}

function logToolChanges({ log }: Engine, claim: Claim, { model, preamble }: ModelInput): void {
  for (const change of model.toolChanges?.(preamble.tools) ?? []) {
    log("warn", `tools for ${model.name}: ${change}`, { session_id: claim.sessionId });
  }
}

/** Asks for a reply. If the history is too long, or nearly so, it is shortened, and the next step asks again. */
export async function attemptReply(engine: Engine, claim: Claim, input: ModelInput): Promise<Attempt | "shortened"> {
  if (!input.preambleIsStored) logToolChanges(engine, claim, input);
  const canCompact = pastOf(claim, input).entries.length > 0;
  if (canCompact && nearlyFull(input)) return await compactNow(engine, claim, input);
  const attempt = await streamReply(engine, claim, input);
  const { result: error } = attempt;
  if (!(error instanceof ModelError)) return attempt;
  if (canCompact && error.failure.remedy === "compact") {
    await setAside(engine, claim, input, error);
    return await compactNow(engine, claim, input);
  }
  const willRetry = claim.state.turn.attempt < retriesFor(engine, error);
  if (!willRetry && await dropToolImages(engine, claim, input, error)) return "shortened";
  if (willRetry || likelyCauses(claim, input, error).length === 0) return attempt;
  return await tryLikelyCauses(engine, claim, input, error);
}
