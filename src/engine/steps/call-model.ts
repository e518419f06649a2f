import { LIMITS } from "../../contract/mod.ts";
import { ModelError, type Reply, replyOrError } from "../../models/model.ts";
import type { Change } from "../../store/change.ts";
import { savePreamble } from "../../store/sessions.ts";
import { sleep } from "../../support/clock.ts";
import type { Engine } from "../engine.ts";
import type { Claim } from "../scheduler/claim.ts";
import { discardDraft, failTurn } from "../state/turns.ts";
import { compact, nearlyFull } from "./compaction.ts";
import { Draft } from "./draft.ts";
import { type ModelInput, readModelInput } from "./model-input.ts";
import { storeReply } from "./reply.ts";

/** The most that a retry's delay is lengthened by, so that turns which failed together do not retry together. */
const JITTER = 0.25;

async function streamReply(claim: Claim, input: ModelInput, draft: Draft): Promise<Reply | ModelError> {
  const { session } = claim.state;
  const reply = await replyOrError(input.model, {
    sessionId: session.id,
    position: session.model_calls,
    preamble: input.preamble,
    summary: input.compaction?.summary ?? null,
    history: input.history,
    signal: claim.signal,
    onDelta: (type, text) => draft.add(type, text),
  }).finally(() => draft.close());

  if (reply instanceof ModelError) return reply;
  if (reply.parts.filter(({ type }) => type === "call").length <= LIMITS.callsPerReply) return reply;
  const message = `The model's reply has more than the limit of ${LIMITS.callsPerReply} calls.`;
  return new ModelError(message, { type: "ReplyTooLargeError", remedy: "none" });
}

/** Asks for a reply. If the history is too long, or nearly so, it is compacted, and the next step asks again. */
async function replyOrCompact(
  engine: Engine,
  claim: Claim,
  input: ModelInput,
  draft: Draft,
): Promise<Reply | ModelError | "compacted"> {
  if (nearlyFull(input)) {
    const compaction = await compact(engine, claim, input);
    if (compaction !== "nothing to compact") return compaction;
  }
  const reply = await streamReply(claim, input, draft);
  const tooLong = reply instanceof ModelError && reply.failure.remedy === "compact";
  if (!tooLong) return reply;

  await claim.commit(discardDraft);
  const compaction = await compact(engine, claim, input);
  return compaction === "nothing to compact" ? reply : compaction;
}

/** Records a failed attempt. Gives the seconds to wait before the next, or null if the turn has failed. */
async function storeFailure(engine: Engine, change: Change, error: ModelError): Promise<number | null> {
  const { retryDelays, redactor } = engine;
  const { type: error_type, remedy, rootCause, retryAfterSeconds = 0 } = error.failure;
  const message = redactor.redact(error.message);
  const cause = rootCause ? redactor.redact(rootCause) : null;
  const turn = await change.activeTurn();
  discardDraft(change);
  if (remedy !== "retry" || turn.attempt >= retryDelays.length) {
    await failTurn(change, { code: "model_error", message, error_type, cause });
    return null;
  }
  const attempt = turn.attempt + 1;
  const delay_seconds = Math.max(retryDelays[turn.attempt]!, retryAfterSeconds);
  await change.updateTurn(turn.id, { attempt });
  const retry = { attempt, of: retryDelays.length, delay_seconds, error: message, error_type, cause };
  change.emit("provider_retry", turn.id, retry);
  return delay_seconds;
}

/** One attempt at the next reply. The wait before a retry is in memory only: after a restart the call is made at once. */
export async function callModel(engine: Engine, claim: Claim): Promise<void> {
  const input = await readModelInput(engine, claim);
  const draft = new Draft(engine.store.newId("msg"), claim, engine.clock);
  const result = await replyOrCompact(engine, claim, input, draft);
  if (result === "compacted") return;

  const retrySeconds = await claim.commit(async (change) => {
    // The preamble is fixed from here on, since prompt caches and signed reasoning both need an unchanged prefix.
    if (!input.preambleIsStored) change.updateSession({ preamble_id: await savePreamble(change.db, input.preamble) });
    change.updateSession({ model_calls: change.session.model_calls + 1 });
    draft.flush(change);
    if (result instanceof ModelError) return await storeFailure(engine, change, result);
    await storeReply(change, draft.id, input.model.name, result);
    return null;
  });
  if (retrySeconds === null) return;
  await sleep(retrySeconds * 1000 * (1 + JITTER * engine.random()), claim.signal, engine.clock);
}
