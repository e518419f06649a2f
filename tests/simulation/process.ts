// deno-lint-ignore-file no-explicit-any
import { Scheduler } from "../../src/engine/scheduler/scheduler.ts";
import { Hub } from "../../src/store/subscriptions/hub.ts";
import { startExpiry } from "../../src/inbox/expiry.ts";
import { DatabaseUnavailable } from "../../src/store/database.ts";
import { Store } from "../../src/store/store.ts";
import { simulatedModel, simulatedTools } from "./outside.ts";
import type { World } from "./world.ts";

export type Fault = "crash before" | "crash after" | "fail before" | "fail after" | "stop after" | "bug";

/** The real engine, inbox and store, with a clock and a way to the database that the simulation controls. */
export class Process {
  dead = false;
  stoppedUntil = 0;
  readonly id: string;
  readonly core: any;
  #look = () => {};
  #told = false;

  constructor(readonly world: World) {
    const { timeline, random, host } = world;
    this.id = world.newId("owner");
    const clock = {
      now: () => timeline.now,
      after: (ms: number, then: () => void) => timeline.after(ms, () => void then(), this),
    };
    const store = new Store({
      shared: false,
      locksRows: false,
      now: clock.now,
      read: (work: any) => this.#later((settle) => world.database.read(work).then(...settle)),
      write: (work: any) => this.#later((settle) => this.#write(work).then(...settle)),
      watch: (look: () => void) => this.#look = look,
    } as any, world.newId);
    const tools = simulatedTools(world, clock);
    const toolbox: any = {
      host,
      sandbox: () => ({ active: false, reason: null }),
      preamble: () => Promise.resolve({ system: "system", tools: [] }),
      find: (name: string) => Promise.resolve(tools.find((tool) => tool.name === name)),
    };
    const models = { lack: () => null, misnamed: () => null, open: () => simulatedModel(world, clock) };
    // Across machines a death does not show, and the lease must run out.
    const isDead = (owner: string) =>
      world.deathsShow && !world.processes.some(({ id, dead }) => id === owner && !dead);
    const log = (level: string, _: string, fields: any) => {
      if (level === "error" && !/planted/.test(fields.error)) world.fail(new Error(fields.error));
    };
    this.core = { store, hub: new Hub(store), toolbox, models, defaults: { workspace: "/", model: "m", script: null } };
    const parts = { store, clock, random: random.next, log, models, toolbox, presence: { id: this.id, isDead } };
    new Scheduler(parts, world.capacity).start();
    startExpiry(store, clock, true);
  }

  /** Another process has committed. */
  tell() {
    if (this.#told) return;
    this.#told = true;
    this.world.timeline.after(this.world.random.below(100), () => {
      this.#told = false;
      this.#look();
    }, this);
  }

  /** Runs `work` as an event of its own. Its result is another, so a process can die or be stopped between them. */
  #later(work: (settle: [(value: any) => void, (error: unknown) => void]) => Promise<unknown>) {
    const { timeline, random } = this.world;
    return new Promise((resolve, reject) => {
      const deliver = (to: (value: any) => void) => (value: unknown) => {
        if (this.stoppedUntil > timeline.now) timeline.after(0, () => to(value), this);
        else if (!this.dead) to(value);
      };
      timeline.after(random.below(4), () => work([deliver(resolve), deliver(reject)]), this);
    });
  }

  async #write(work: any) {
    const { world } = this;
    const fault = world.nextFault(this);
    if (fault === "crash before") return world.crash(this);
    if (fault === "fail before") throw new DatabaseUnavailable("The disk is full.");
    if (fault === "bug") throw new Error("a planted fault");
    const value = await world.database.write(work);
    await world.committed(this);
    if (fault === "crash after") world.crash(this);
    if (fault === "stop after") this.stoppedUntil = world.timeline.now + world.random.pick([100, 16_000, 40_000]);
    if (fault === "fail after") {
      this.tell();
      throw new DatabaseUnavailable("The connection was lost during the commit.");
    }
    return value;
  }
}
