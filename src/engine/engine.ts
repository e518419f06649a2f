import type { FixedConfig } from "../config/schema.ts";
import type { Redactor } from "../config/secrets.ts";
import type { Script } from "../contract/mod.ts";
import type { Inbox, Origin } from "../inbox/inbox.ts";
import type { TimerHandler } from "../store/timer-loop.ts";
import type { Models } from "../models/model.ts";
import type { PolicyHolder } from "../policy/loaded.ts";
import type { Store } from "../store/store.ts";
import type { Hub } from "../store/subscriptions/hub.ts";
import type { Clock } from "../support/clock.ts";
import type { Log } from "../support/log.ts";
import type { Outcome, Toolbox } from "../tools/tool.ts";
import type { Scheduler } from "./scheduler/scheduler.ts";

/** What a new session gets where it does not say. */
export interface SessionDefaults {
  workspace: string;
  model: string | null;
  script: Script | null;
}

/** All that the engine touches outside itself. It is passed in, so that the simulation can stand in for it. */
export interface EngineDependencies {
  store: Store;
  hub: Hub;
  models: Models;
  toolbox: Toolbox;
  config: FixedConfig;
  policy: PolicyHolder;
  /** What the inbox and the timers need of the other producer of calls that this server runs. */
  gateway: { origin: Origin; examine: Inbox["examine"]; onCallerLeft: TimerHandler };
  /** Seconds before each further try of a model call. */
  retryDelays: number[];
  defaults: SessionDefaults;
  redactor: Redactor;
  clock: Clock;
  random(): number;
  log: Log;
}

/** What sessions and turns are run with. */
export interface Engine extends EngineDependencies {
  /** Every change to a session from outside its turn goes through `scheduler.change`. */
  scheduler: Scheduler;
  /** An answer reaches its call through this, and the same commit lets the turn go on. */
  inbox: Inbox;
  /** Results whose commit failed, by run id, so that a bad minute of the disk does not make them unknown. */
  unsavedResults: Map<string, Outcome>;
}
