// deno-lint-ignore-file no-explicit-any
import { Redactor } from "../../src/config/secrets.ts";
import { createEngine, startTimers } from "../../src/engine/create.ts";
import { adoptPolicy, applyPolicy } from "../../src/engine/policy/change.ts";
import { Gateway } from "../../src/gateway/gateway.ts";
import { loadedPolicy } from "../../src/policy/loaded.ts";
import { Hub } from "../../src/store/subscriptions/hub.ts";
import { DatabaseUnavailable } from "../../src/store/database.ts";
import { kyselyOver, undersideOf } from "../../src/store/drivers/driver.ts";
import { SQLITE } from "../../src/store/drivers/libsql-connection.ts";
import { Store } from "../../src/store/store.ts";
import { readScope } from "../../src/tools/scope.ts";
import { sendHashing } from "./postgres-hash.ts";
import { simulatedModel, simulatedTools } from "./outside.ts";
import { simulatedUpstreams } from "./upstreams.ts";
import type { World } from "./world.ts";

export type Fault = "crash before" | "crash after" | "fail before" | "fail after" | "stop after" | "bug";

/** The real engine, inbox and store, with a clock and a way to the database that the simulation controls. */
export class Process {
  dead = false;
  stoppedUntil = 0;
  readonly id: string;
  readonly engine: any;
  readonly inbox: any;
  readonly gateway: Gateway;
  /** Each policy that it has had. */
  readonly #policies: any[] = [];
  /** For each change that is under way, how many policies had come before it began. */
  readonly #underWay = new Set<{ from: number }>();
  #look = () => {};
  #told = false;
  /** Each query is an event of its own, so other processes can commit between two of them. */
  readonly #reader = kyselyOver(SQLITE, {
    send: () => Promise.reject(new Error("A peek may not write.")),
    query: (statement) =>
      this.#later((settle) =>
        this.world.database.read((db) => undersideOf(db).connection.query(statement)).then(...settle)
      ),
  });

  constructor(readonly world: World) {
    const { timeline, random, host, config } = world;
    this.id = world.newId("process");
    const clock = {
      now: () => timeline.now,
      after: (ms: number, then: () => void) => timeline.after(ms, () => void then(), this),
    };
    const store = new Store({
      shared: false,
      locksRows: false,
      now: clock.now,
      read: (work: any) => this.#later((settle) => world.database.read(work).then(...settle)),
      peek: (work: any) => work(this.#reader),
      commit: world.inOneRoundTrip ? (statements: any[]) => this.#commit(statements) : undefined,
      write: (work: any) => this.#later((settle) => this.#write(work).then(...settle)),
      watch: (look: () => void) => this.#look = look,
    } as any, world.newId);
    const policies = this.#policies;
    const policy = {
      get current() {
        return policies.at(-1);
      },
      set current(next) {
        policies.push(next);
      },
    };
    policy.current = loadedPolicy(world.policyFile, timeline.now);
    const commit = store.commit.bind(store);
    store.commit = (target, work) => {
      const change = { from: policies.length - 1 };
      this.#underWay.add(change);
      return commit(target, work).finally(() => this.#underWay.delete(change));
    };
    const tools = simulatedTools(world, this, clock);
    const toolbox: any = {
      bootId: host.bootId,
      closedPaths: host.closedPaths,
      readScope: (db: any, session: any) => readScope(db, session, policy.current, host, timeline.now),
      sandbox: () => ({ active: false, reason: null }),
      preamble: () =>
        Promise.resolve({ system: "system", tools: world.judgesWithReply ? tools.map(({ name }) => ({ name })) : [] }),
      runsCommand: (name: string) => name === "command",
      isRunning: ({ name, run }: any) => name === "command" && world.commandIsRunning(run.id),
      find: (name: string) => Promise.resolve(tools.find((tool) => tool.name === name)),
    };
    const models: any = {
      whyUnavailable: () => null,
      whyMisnamed: () => null,
      open: () => simulatedModel(world, this, clock),
    };
    // Across machines a death does not show, and the lease must run out.
    const isDead = (processId: string) =>
      world.deathsShow && !world.processes.some(({ id, dead }) => id === processId && !dead);
    const log = (level: string, _: string, fields: any) => {
      if (level === "error" && !/planted/.test(fields.error)) world.fail(new Error(fields.error));
    };
    const presence = { id: this.id, isDead };
    const common = { store, hub: new Hub(store), config, policy, redactor: new Redactor([]), clock, log };
    this.gateway = new Gateway({ ...common, presence, upstreams: simulatedUpstreams(world, this, clock) });
    this.engine = createEngine(
      {
        ...common,
        models,
        toolbox,
        gateway: this.gateway,
        retryDelays: [0.05, 1],
        defaults: { workspace: "/", model: "m", script: null },
        random: random.next,
      },
      presence,
    );
    this.inbox = this.engine.inbox;
    this.engine.scheduler.start();
    if (config.mcp.shop) this.gateway.runner.start();
    startTimers(this.engine);
  }

  /** Reads the policy again, as a server does at SIGHUP. */
  async reload() {
    const { engine, inbox, world } = this;
    await adoptPolicy(engine, loadedPolicy(world.policyFile, world.timeline.now), { kind: "rule", name: "SIGHUP" });
    await applyPolicy(engine, inbox, () => true);
  }

  /** The policies that have been in force here since the oldest change that is under way began. */
  get policies() {
    return this.#policies.slice(Math.min(this.#policies.length - 1, ...[...this.#underWay].map(({ from }) => from)));
  }

  /** Nothing happens in this process for `ms`, as if it were suspended or its event loop were blocked. */
  stall(ms: number) {
    this.stoppedUntil = this.world.timeline.now + ms;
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

  #commit(statements: any[]) {
    const sendAll = async (db: any) => {
      for (const statement of statements) await sendHashing(undersideOf(db).connection, statement);
    };
    return this.#later((settle) => this.#write(sendAll).then(...settle));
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
    if (fault === "stop after") this.stall(world.random.pick([100, 16_000, 40_000]));
    if (fault === "fail after") {
      this.tell();
      throw new DatabaseUnavailable("The connection was lost during the commit.");
    }
    return value;
  }
}
