import type { Inbox } from "../inbox/inbox.ts";
import { callOrigin } from "./answers/origin.ts";
import type { Engine, EngineDependencies } from "./engine.ts";
import { canRun, runTurn } from "./runner.ts";
import type { Presence } from "./scheduler/presence.ts";
import { Scheduler } from "./scheduler/scheduler.ts";

/** An engine, which runs no turn until `scheduler.start()`. */
export function createEngine(dependencies: EngineDependencies, presence: Presence, capacity?: number): Engine {
  const { store, clock, log } = dependencies;
  const scheduler = new Scheduler({
    store,
    clock,
    log,
    presence,
    capacity,
    canRun: (session) => canRun(engine, session),
    run: (claim) => runTurn(engine, claim),
  });
  const engine: Engine = { ...dependencies, scheduler, unsavedResults: new Map() };
  return engine;
}

/** The inbox, connected to `engine`: an answer reaches its call, and the same commit lets the turn go on. */
export function inboxOf(engine: Engine): Inbox {
  return { store: engine.store, changes: engine.scheduler, origins: { call: callOrigin(engine) } };
}
