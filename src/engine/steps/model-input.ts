import type { Preamble } from "../../contract/mod.ts";
import { modelOf } from "../../models/catalogue.ts";
import type { Model } from "../../models/model.ts";
import { type HistoryEntry, readHistory } from "../../store/messages.ts";
import type { Compaction } from "../../store/rows.ts";
import { findPreamble, getSetup } from "../../store/sessions.ts";
import type { Engine } from "../engine.ts";
import { type Claim, ClaimLost } from "../scheduler/claim.ts";
import { withoutRefusedImages } from "./refused-images.ts";

/** What a session's next model call is made from. */
export interface ModelInput {
  model: Model;
  preamble: Preamble;
  /** False if the preamble has just been made, and is not stored yet. */
  preambleIsStored: boolean;
  compaction: Compaction | null;
  /** The messages since the compaction. */
  history: HistoryEntry[];
}

export async function readModelInput(engine: Engine, claim: Claim): Promise<ModelInput> {
  const { store, models, toolbox, redactor } = engine;
  const { session } = claim.state;
  const { setup, history, stored } = await store.read(async (db) => {
    const setup = await getSetup(db, session.id);
    const history = await withoutRefusedImages(db, await readHistory(db, session.id, setup.compaction?.through ?? 0));
    return { setup, history, stored: await findPreamble(db, session.preamble_id) };
  });
  // This process was paused, and another has gone on with the turn.
  if ((history.at(-1)?.message.position ?? 0) > session.message_count) throw new ClaimLost();

  const makePreamble = async (): Promise<Preamble> => {
    const { system, tools } = await toolbox.preamble(session, setup);
    return { system: redactor.redact(system), tools };
  };
  return {
    model: models.open(modelOf(session), setup.script),
    preamble: stored ?? await makePreamble(),
    preambleIsStored: stored !== undefined,
    compaction: setup.compaction,
    history,
  };
}
