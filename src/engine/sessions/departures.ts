/** What a token or a person has asked for ends with them. */
import { Problem } from "../../contract/mod.ts";
import { byRule } from "../../inbox/close.ts";
import { withdrawAll } from "../../inbox/outside/withdraw.ts";
import { deleteDeparture, listDepartures, unfinishedTurnsOf } from "../../store/departures.ts";
import { threadsPendingFor } from "../../store/outside.ts";
import type { DepartureRow } from "../../store/rows.ts";
import { expiredTokenIds } from "../../store/tokens.ts";
import type { Engine } from "../engine.ts";
import { stopProcessesOf } from "./processes.ts";
import { askToCancel, awaitCancel } from "./turns.ts";

/**
 * A session that has been deleted meanwhile needs nothing more, and nor does a stored cancel that is taking its time.
 */
function ignoreIfSettled(error: unknown): void {
  if (!(error instanceof Problem && ["not_found", "cancel_pending"].includes(error.code))) throw error;
}

async function endWorkOf(engine: Engine, departure: DepartureRow): Promise<void> {
  const { store, scheduler } = engine;
  const actor = departure.actor ?? undefined;
  // The latest first, so that the end of one does not start the next.
  const turns = await store.read((db) => unfinishedTurnsOf(db, departure));
  for (const { session_id, id } of turns) {
    await scheduler.change(session_id, (change) => askToCancel(change, id), actor).catch(ignoreIfSettled);
  }
  if (departure.kind === "person") await stopProcessesOf(engine, departure.name);
  else {
    for (const id of await store.read((db) => threadsPendingFor(db, departure.name))) {
      await withdrawAll(engine.inbox, id, actor).catch(ignoreIfSettled);
    }
  }
  for (const { session_id, id } of turns) await awaitCancel(engine, session_id, id).catch(ignoreIfSettled);
}

/** An expired token can start no call, so nobody is to go on being asked for one. */
export async function endExpiredWork(engine: Engine): Promise<void> {
  for (const name of await engine.store.read((db) => expiredTokenIds(db, engine.store.database.now()))) {
    await endWorkOf(engine, { kind: "token", name, actor: byRule("expiry").by });
  }
}

/** Ends the turns and the pending requests of all who have been revoked or removed. Safe to repeat after a crash. */
export async function finishDepartures(engine: Engine): Promise<void> {
  const { store } = engine;
  for (const departure of await store.read(listDepartures)) {
    await endWorkOf(engine, departure);
    await store.write((db) => deleteDeparture(db, departure), { topics: () => [] });
  }
}
