import { expireRequest } from "../inbox/expiry.ts";
import type { Inbox } from "../inbox/inbox.ts";
import { outsideOrigin } from "../inbox/outside/origin.ts";
import { escalate, remind } from "../inbox/routing.ts";
import { TimerLoop } from "../store/timer-loop.ts";
import { countTimers, makeTimersDue } from "../store/timers.ts";
import { examineRequest } from "./answers/examine-request.ts";
import { turnOrigin } from "./answers/turn-origin.ts";
import { callOrigin } from "./answers/origin.ts";
import type { Engine, EngineDependencies } from "./engine.ts";
import { runTurn, whyUnrunnable } from "./runner.ts";
import type { Presence } from "./scheduler/presence.ts";
import { Scheduler } from "./scheduler/scheduler.ts";
import { slotLimits } from "./scheduler/slots.ts";
import { endDelay } from "./state/delays.ts";
import { whyLeftToHolder } from "./state/input.ts";
import { onLeaseEnd } from "./workers/leases.ts";

/** An engine, which runs no turn until `scheduler.start()`. */
export function createEngine(dependencies: EngineDependencies, presence: Presence): Engine {
  const { store, clock, log, config, toolbox } = dependencies;
  const scheduler = new Scheduler({
    store,
    clock,
    log,
    presence,
    toolbox,
    limits: slotLimits(config.limits),
    whyUnrunnable: (session) =>
      whyUnrunnable(engine, session) ?? whyLeftToHolder(session, presence, store.database.now()),
    run: (claim) => runTurn(engine, claim),
  });
  const engine = { ...dependencies, scheduler, unsavedResults: new Map() } as Engine;
  engine.inbox = inboxOf(engine);
  return engine;
}

function inboxOf(engine: Engine): Inbox {
  return {
    store: engine.store,
    changes: engine.scheduler,
    redactor: engine.redactor,
    origins: { call: callOrigin(engine), turn: turnOrigin, outside: outsideOrigin, gateway: engine.gateway.origin },
    policy: engine.policy,
    examine: (asked, edit) => examineRequest(engine, asked, edit),
  };
}

/** See `sleepBeforeRetry` for why a start ends them. */
async function endBackoffs({ store }: Engine): Promise<void> {
  if (await store.read((db) => countTimers(db, ["backoff"])) === 0) return;
  await store.write((db, now) => makeTimersDue(db, "backoff", now));
}

/** Fires the durable timers, until the result is stopped. */
export function startTimers(engine: Engine): TimerLoop {
  const loop = new TimerLoop(engine.store, engine.scheduler, engine.clock, {
    request_expiry: (change, id) => expireRequest(engine.inbox, change, id),
    caller_left: engine.gateway.onCallerLeft,
    request_reminder: remind,
    request_escalation: escalate,
    backoff: endDelay,
    retry_after: endDelay,
    worker_lease: (change, runId) => onLeaseEnd(engine, change, runId),
  });
  loop.start();
  // If this fails, they only end at their own time.
  endBackoffs(engine).catch(() => {}).then(() => loop.check());
  return loop;
}
