import { LIMITS } from "../../contract/mod.ts";
import { ModelError, type Reply } from "../../models/model.ts";
import type { Change } from "../../store/change.ts";
import { releasePreamble, savePreamble } from "../../store/preambles.ts";
import { waitAtMost } from "../../support/clock.ts";
import type { Engine } from "../engine.ts";
import { outputCheck } from "../output-schema.ts";
import type { Claim } from "../scheduler/claim.ts";
import { whyUnpriced } from "../sessions/budget.ts";
import { countUsage } from "../state/budget.ts";
import { sleepBeforeRetry } from "../state/delays.ts";
import { nextStep } from "../state/next-step.ts";
import { hasPending, joinPending } from "../state/pending-messages.ts";
import { discardDraft, failTurn } from "../state/turns.ts";
import { attemptReply, retriesFor } from "./attempt.ts";
import { storeCompaction } from "./compaction.ts";
import { applyFindings, examineCalls, type Finding, judge, needsReview } from "./judge.ts";
import { readModelInput } from "./model-input.ts";
import { plainCalls, storeReply } from "./reply.ts";

/** The most that a retry's delay is lengthened by, so that turns which failed together do not retry together. */
const JITTER = 0.25;

/** How long the commit of a reply waits for its calls to be examined, so that it can hold their verdicts too. */
const EXAMINE_MS = 250;

/** Records a failed attempt. The turn then fails, or sleeps until its next. */
async function storeFailure(engine: Engine, change: Change, error: ModelError): Promise<void> {
  const { retryDelays, redactor } = engine;
  const { type: error_type, rootCause, retryAfterSeconds = 0 } = error.failure;
  const message = redactor.redact(error.message);
  const cause = rootCause ? redactor.redact(rootCause) : null;
  const retries = retriesFor(engine, error);
  const turn = await change.activeTurn();
  discardDraft(change);
  if (turn.attempt >= retries) return await failTurn(change, { code: "model_error", message, error_type, cause });
  const attempt = turn.attempt + 1;
  const delay_seconds = Math.max(retryDelays[turn.attempt]!, retryAfterSeconds);
  change.updateTurn(turn.id, { attempt });
  const ms = delay_seconds * 1000 * (1 + JITTER * engine.random());
  const retry_at = await sleepBeforeRetry(change, ms, retryAfterSeconds > 0);
  const retry = { attempt, of: retries, delay_seconds, retry_at, error: message, error_type, cause };
  change.emit("provider_retry", turn.id, retry);
}

function stopRepeating(change: Change): Promise<void> {
  const message = `The model repeated the same calls ${LIMITS.repeatedCalls} times, with the same results. ` +
    "Send a prompt to tell it what to do instead.";
  return failTurn(change, { code: "max_steps", error_type: "RepeatedCallsError", message });
}

/** A provider's words may quote the request, key and all. */
function withoutSecrets({ redactor }: Engine, reply: Reply): Reply {
  return reply.stop_message ? { ...reply, stop_message: redactor.redact(reply.stop_message) } : reply;
}

/** One attempt at the next reply. If messages are pending, they join the history, and the next step makes it. */
export async function callModel(engine: Engine, claim: Claim): Promise<void> {
  if (hasPending(claim.state.session)) return await claim.commit(joinPending);
  const message = whyUnpriced(engine.config, claim.state.session);
  if (message) return await claim.commit((change) => failTurn(change, { code: "budget", message }));
  const input = await readModelInput(engine, claim);
  if (input.repeats >= LIMITS.repeatedCalls) return await claim.commit(stopRepeating);
  const attempt = await attemptReply(engine, claim, input);
  if (attempt === "shortened") return;
  const { result, draft, compacted } = attempt;
  const { output_schema } = claim.state.turn;
  const check = output_schema && await outputCheck(output_schema);
  const calls = result instanceof ModelError ? null : plainCalls(result, input.preamble.tools);
  const examining = calls && examineCalls(engine, claim, calls);
  let findings: Finding[] | undefined;
  const noteFindings = (found: Finding[]): void => void (findings = found.some(needsReview) ? undefined : found);
  // A failure to examine them must not lose the reply. It is met again below.
  if (examining) await waitAtMost(EXAMINE_MS, examining.then(noteFindings, () => {}), engine.clock);

  const isJudged = await claim.commit(async (change) => {
    if (!input.preambleIsStored) {
      await releasePreamble(change.db, change.session);
      change.updateSession({ preamble_id: await savePreamble(change.db, input.preamble) });
    }
    change.updateSession({ model_calls: change.session.model_calls + 1 });
    if (compacted) await storeCompaction(change, compacted);
    draft?.flush(change);
    await countUsage(change, engine.config.prices, input.model.name, result.usage);
    if (result instanceof ModelError) return await storeFailure(engine, change, result);
    const storing = {
      id: draft!.id,
      model: input.model.name,
      redactor: engine.redactor,
      check,
      offered: input.preamble.tools,
    };
    await storeReply(change, withoutSecrets(engine, result), storing);
    if (findings && !change.session.cancelling) await applyFindings(engine, change, findings);
    return findings !== undefined;
  });
  if (!examining || isJudged || !claim.active || nextStep(claim.state).kind !== "judge") return;
  // Examining takes no more of the model's time, and is not begun again for want of another slot.
  engine.scheduler.running.trySlot(claim, "step", { force: true });
  await judge(engine, claim, examining);
}
