import { LIMITS, type Preamble } from "../../contract/mod.ts";
import { modelOf } from "../../models/catalogue.ts";
import { ModelError, type Reply } from "../../models/model.ts";
import { discardDraft, endTurn } from "../state/turns.ts";
import type { Change } from "../../store/change.ts";
import { readHistory } from "../../store/messages.ts";
import type { SetupRow } from "../../store/rows.ts";
import { findPreamble, getSetup, savePreamble } from "../../store/sessions.ts";
import { updateTurn } from "../../store/turns.ts";
import { sleep } from "../../support/clock.ts";
import { readScope } from "../../tools/examine.ts";
import { type Claim, ClaimLost } from "../scheduler/claim.ts";
import { compact, nearlyFull } from "./compaction.ts";
import { Draft } from "./draft.ts";
import { dropRefusedImages } from "./refused-images.ts";
import { storeReply } from "./reply.ts";

const JITTER = 0.25;

async function newPreamble({ parts: { store, toolbox }, state }: Claim, setup: SetupRow): Promise<Preamble> {
  return await toolbox.preamble(await store.read((db) => readScope(db, toolbox.host, state.session)), setup);
}

/** Records a failed attempt. Gives the seconds to wait before the next, or null if the turn has failed. */
async function storeFailure(change: Change, claim: Claim, { message, failure }: ModelError): Promise<number | null> {
  const { retryDelays, held } = claim.parts.toolbox.host;
  const turn = (await change.turn())!;
  const said = { error_type: failure.type, cause: failure.rootCause ? held.redact(failure.rootCause) : null };
  discardDraft(change);
  if (failure.remedy !== "retry" || turn.attempt >= retryDelays.length) {
    await endTurn(change, turn, {
      status: "failed",
      error: { code: "model_error", message: held.redact(message), ...said },
    });
    return null;
  }
  const delay_seconds = Math.max(retryDelays[turn.attempt]!, failure.retryAfterSeconds ?? 0);
  await updateTurn(change.db, turn, { attempt: turn.attempt + 1 });
  const retry = { attempt: turn.attempt, of: retryDelays.length, delay_seconds, error: held.redact(message), ...said };
  change.emit("provider_retry", turn.id, retry);
  return delay_seconds;
}

function bounded(reply: Reply): Reply {
  if (reply.parts.filter(({ type }) => type === "call").length <= LIMITS.callsPerReply) return reply;
  const message = `The model's reply has more than the limit of ${LIMITS.callsPerReply} calls.`;
  throw new ModelError(message, { type: "ReplyTooLargeError", remedy: "none" });
}

/** One attempt at the next reply. The wait before a retry is in memory only: after a restart the call is made at once. */
export async function callModel(claim: Claim): Promise<void> {
  const { store, models, clock, random } = claim.parts;
  const { session } = claim.state;
  const { setup, history, fixed } = await store.read(async (db) => {
    const setup = await getSetup(db, session.id);
    const history = await readHistory(db, session.id, setup.compaction?.through ?? 0);
    await dropRefusedImages(db, history);
    return { setup, history, fixed: await findPreamble(db, session.preamble_id) };
  });
  // This process was stopped, and another has gone on with the turn.
  if ((history.at(-1)?.message.position ?? 0) > session.message_count) throw new ClaimLost();
  const model = models.open(modelOf(session), setup.script);
  const early = nearlyFull(model, history) && await compact(claim, model, setup.compaction, history);
  if (early === true) return;
  const preamble = fixed ?? await newPreamble(claim, setup);

  const draft = new Draft(claim);
  let result = early || await model.reply({
    sessionId: session.id,
    position: session.model_calls,
    preamble,
    summary: setup.compaction?.summary ?? null,
    history,
    signal: claim.signal,
    onDelta: (type, text) => draft.add(type, text),
  }).then(bounded).catch((error) => {
    if (error instanceof ModelError) return error;
    throw error;
  }).finally(() => draft.close());

  if (result instanceof ModelError && result.failure.remedy === "compact") {
    await claim.append(discardDraft);
    const late = await compact(claim, model, setup.compaction, history);
    if (late === true) return;
    result = late || result;
  }
  let delay = null as number | null;
  await claim.commit(async (change) => {
    // Fixed from here on, since prompt caches and signed reasoning both depend on an unchanged prefix.
    if (!fixed) change.set({ preamble_id: await savePreamble(change.db, preamble) });
    change.set({ model_calls: change.session.model_calls + 1 });
    draft.flush(change);
    if (result instanceof ModelError) delay = await storeFailure(change, claim, result);
    else await storeReply(change, draft.id, model.name, result);
  });
  if (delay !== null) await sleep(delay * 1000 * (1 + JITTER * random()), claim.signal, clock);
}
