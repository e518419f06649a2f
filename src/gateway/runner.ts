/** Runs the calls that are allowed, once each, and finds those whose process has died. The tables say which they are. */
import { argumentsOf, type Ending } from "../calls/call.ts";
import { parkForInput } from "../calls/input.ts";
import { type Arguments, LIMITS } from "../contract/mod.ts";
import { hasSecretsOf, restoreArguments } from "../inbox/redact.ts";
import type { Change } from "../store/change.ts";
import { DatabaseUnavailable } from "../store/database.ts";
import { callsInLanes, type CallState, renewRuns } from "../store/gateway.ts";
import { findCall } from "../store/messages.ts";
import type { CallRow, CallRun } from "../store/rows.ts";
import { sleep, waitAtMost } from "../support/clock.ts";
import { coalesce } from "../support/coalesce.ts";
import { messageOf, stackOf } from "../support/log.ts";
import { ErrorReply, MayHaveRun } from "../tools/mcp/result.ts";
import type { ProgressReport } from "../tools/mcp/open-call.ts";
import { type InputNeeded, LOST, type RunContext } from "../tools/tool.ts";
import { askAbout, askToRunAgain, callIn, gatewayCalls, laneOf, startCall } from "./calls.ts";
import type { Context, Upstream, UpstreamTool } from "./context.ts";
import { examineCall } from "./judge.ts";
import { Lanes } from "./lanes.ts";
import { endingOf, redactedJson } from "./results.ts";

const BATCH = 200;
/** How long others leave a call to the process that took its answer, or that holds it open. */
const FIRST_REFUSAL_MS = 3000;
const [LOOK_AGAIN_MS, BETWEEN_LOOKS_MS, STOP_MS] = [1000, 100, 1500];
/** The pauses before an allowed call gives up on a server that cannot be reached. Nothing has been sent by then. */
const RECONNECT_MS = [600, 1200, 2400];

/** A call that has been committed as started. */
export interface Started {
  call: Pick<CallRow, "id" | "session_id">;
  run: CallRun;
  upstream: Upstream;
  tool: UpstreamTool;
  args: Arguments;
  input?: RunContext["input"];
}

type Outcome = Ending | InputNeeded | { lost: string | undefined };

/** Whether it was sent, as opposed to ready to be sent or to go on. */
function isUnderWay({ status, run }: CallState): boolean {
  return status === "started" && run!.parked !== "answered";
}

export class Runner {
  readonly lanes = new Lanes(() => this.#look());
  /** By call: who is to hear of its progress. */
  readonly #listeners = new Map<string, Set<(report: ProgressReport) => void>>();
  /** By call: the work of this process on it. */
  readonly #working = new Map<string, Promise<unknown>>();
  /** The calls that became ready before this process had left them. */
  readonly #readyAgain = new Set<string>();
  readonly #stopping = new AbortController();
  readonly #look = coalesce(() => this.#lookOnce());
  #cancelLook: (() => void) | undefined;
  #isRenewing = false;
  #isActive = false;

  constructor(private readonly context: Context) {}

  start(): void {
    const { store, config } = this.context;
    this.#isActive = true;
    if (Object.keys(config.mcp).length > 0) store.afterCommitElsewhere((news) => news.has("inbox") && this.#look());
    void this.#look();
  }

  /** Gives running calls a moment to end. The next server asks about those that do not. */
  async stop(): Promise<void> {
    this.#isActive = false;
    this.#cancelLook?.();
    if (this.#working.size > 0) await waitAtMost(STOP_MS, Promise.all(this.#working.values()), this.context.clock);
    this.#stopping.abort();
  }

  /** A restored backup has forgotten which of its calls were run after it. Call before `start`. */
  async holdRestored(): Promise<void> {
    await this.#eachInLanes(async ({ session_id }) => {
      await this.context.store.change(session_id, (change) => askToRunAgain(this.context, change));
    });
  }

  /** Has the change's call run, or go on, once that is committed. */
  async makeReady(change: Change): Promise<void> {
    const { id, gateway, runner: holder } = await callIn(change);
    const runner = holder ?? (this.#isActive ? this.context.presence.id : null);
    const lane = laneOf(change.log.filed_by!, gateway!.server);
    change.updateCall(id, { lane, runner, runner_until: change.now + FIRST_REFUSAL_MS });
    change.afterCommit(() => this.#look());
  }

  /** Passes on what the call's server says of its progress, if it is this process that runs it. */
  listen(id: string, listener: (report: ProgressReport) => void): Disposable {
    const listeners = this.#listeners.get(id) ?? new Set();
    this.#listeners.set(id, listeners.add(listener));
    return {
      [Symbol.dispose]: () => void (listeners.delete(listener) && listeners.size === 0 && this.#listeners.delete(id)),
    };
  }

  /** Whether another process has the call, and is not known to have died. */
  isAnothers({ runner, runner_until }: CallState): boolean {
    const { presence, store } = this.context;
    return Boolean(runner) && runner !== presence.id && runner_until! > store.database.now() &&
      !presence.isDead(runner!);
  }

  /** Puts a call whose process has died before a person, unless that has been done or the process is heard from. */
  async recover({ session_id, run }: CallState): Promise<void> {
    await this.context.store.commit({ id: session_id }, async (change) => {
      const call = await callIn(change);
      const isLost = call.lane && call.run?.id === run?.id && isUnderWay(call) && !this.isAnothers(call);
      if (isLost && !this.#working.has(call.id)) await askToRunAgain(this.context, change);
    });
  }

  /** Keeps the call from being taken for lost, from before the commit that starts it until `work` is done. */
  working<T>(id: string, work: () => Promise<T>): Promise<T> {
    const done = work().finally(() => {
      this.#working.delete(id);
      if (this.#readyAgain.delete(id)) void this.#look();
    });
    // A commit that failed may have been made all the same, and its call is then found like any other that is lost.
    this.#working.set(id, done.catch(() => this.#lookIn(LOOK_AGAIN_MS)));
    void this.#renewLeases();
    return done;
  }

  /** Sends a started call, and stores what comes of it. Gives the call as it is then. */
  async run(started: Started): Promise<CallRow | undefined> {
    const { store, clock } = this.context;
    const outcome = await this.#send(started);
    while (!this.#stopping.signal.aborted) {
      try {
        const done = await store.commit(
          { id: started.call.session_id },
          (change) => this.#save(change, started, outcome),
        );
        return done?.value;
      } catch (error) {
        if (!(error instanceof DatabaseUnavailable)) throw error;
        await sleep(LOOK_AGAIN_MS, this.#stopping.signal, clock);
      }
    }
  }

  async #send({ call, upstream, tool, args, input }: Started): Promise<Outcome> {
    const onProgress = (report: ProgressReport): void => {
      for (const listener of this.#listeners.get(call.id) ?? []) listener(redactedJson(report, upstream.redact));
    };
    try {
      const result = await upstream.call(tool, args, { signal: this.#stopping.signal, onProgress }, input);
      if (result === LOST) return { lost: undefined };
      return "reply" in result ? endingOf(result, upstream.redact) : result;
    } catch (error) {
      if (error instanceof ErrorReply) return endingOf({ error: error.sent }, upstream.redact);
      const failure = `The MCP server ${upstream.name} failed: `;
      if (error instanceof MayHaveRun) return { lost: failure + error.reason };
      const said = failure + upstream.redact(messageOf(error));
      return input || error instanceof RangeError ? { lost: said } : { status: "failed", result: `Not run. ${said}` };
    }
  }

  /** A result still counts after the call was taken for lost, until it has been run again. */
  async #save(change: Change, { run }: Started, outcome: Outcome): Promise<CallRow> {
    const call = await callIn(change);
    if (call.run?.id !== run.id || call.result !== null) return call;
    if ("status" in outcome) {
      await gatewayCalls.heardFrom(change, call);
      await gatewayCalls.end(change, call.id, outcome);
    } else if (call.lane && call.status === "started" && !call.run.parked) {
      if ("lost" in outcome) await askToRunAgain(this.context, change, outcome.lost);
      else {
        await parkForInput(change, call.id, outcome.state);
        if (!outcome.heldInMemory) change.updateCall(call.id, { runner: null });
        await askAbout(this.context, change, outcome.ask);
      }
    }
    return await callIn(change);
  }

  async #reach(upstream: Upstream): Promise<void> {
    for (const ms of RECONNECT_MS) {
      if (await upstream.ready().then(() => true, () => false)) return;
      await sleep(ms, this.#stopping.signal, this.context.clock);
    }
    await upstream.ready();
  }

  /** All that comes before the commit that starts a stored call. Throws why it cannot be run. */
  async #prepare(call: CallRow): Promise<Omit<Started, "run">> {
    const { upstreams, redactor } = this.context;
    const { caller, server, tool: name, redactions = [] } = call.gateway!;
    const upstream = await upstreams.of(caller.id!, server);
    if (!upstream) throw new Error(`there is no longer an MCP server ${server}`);
    await this.#reach(upstream);
    const tool = upstream.tools?.find(({ definition }) => definition.name === name);
    if (!tool) throw new Error(`the MCP server ${server} no longer has the tool ${name}`);
    if (!hasSecretsOf(redactor, redactions)) {
      throw new Error("its arguments held a secret that this server does not have");
    }
    const args = tool.parse(restoreArguments(redactor, argumentsOf(call), redactions));
    const input = call.run?.parked === "answered" ? call.run.input as Started["input"] : undefined;
    return { call, upstream, tool, args, input };
  }

  async #takeUp({ session_id, id }: CallState): Promise<void> {
    const { context } = this;
    const call = await context.store.read((db) => findCall(db, session_id, id));
    if (!call?.lane || isUnderWay(call)) return;
    const prepared = await this.#prepare(call).catch((error) => context.redactor.redact(messageOf(error)));
    const judge = typeof prepared !== "string" &&
      await examineCall(context, call.gateway!.caller, call.gateway!.server, prepared.tool.definition, prepared.args);
    if (!this.#isActive) return;
    const done = await context.store.commit({ id: session_id }, async (change) => {
      const now = await callIn(change);
      const isSame = now.decisions.length === call.decisions.length && now.run?.id === call.run?.id;
      if (!now.lane || !isSame || isUnderWay(now)) return null;
      if (typeof prepared === "string" || !judge) {
        await gatewayCalls.endWithoutRunning(change, id, { status: "failed", result: `Not run: ${prepared}` });
        return null;
      }
      const { upstream, tool } = prepared;
      const shown = redactedJson(tool.definition, upstream.redact);
      return await startCall(context, change, { verdict: judge(), target: upstream.identity, tool: shown });
    });
    if (done?.value && typeof prepared !== "string") await this.run({ ...prepared, run: done.value });
  }

  async #eachInLanes(visit: (call: CallState) => Promise<void>): Promise<void> {
    for (let after: string | undefined = ""; after !== undefined;) {
      const calls: CallState[] = await this.context.store.peek((db) =>
        callsInLanes(db, this.lanes.full, after!, BATCH)
      );
      for (const call of calls) await visit(call);
      after = calls[BATCH - 1]?.id;
    }
  }

  async #visit(call: CallState): Promise<void> {
    const { config, store, log } = this.context;
    if (!this.#isActive) return;
    if (this.#working.has(call.id)) return void (isUnderWay(call) || this.#readyAgain.add(call.id));
    // A process that lacks its server gives those that have it the time to start it.
    const isForOthers = !isUnderWay(call) && !Object.hasOwn(config.mcp, call.gateway!.server) &&
      call.runner_until! + LIMITS.mcpStartSeconds * 1000 > store.database.now();
    if (isForOthers || this.isAnothers(call)) return this.#lookIn(LOOK_AGAIN_MS);
    if (isUnderWay(call)) return await this.recover(call);
    const slot = this.lanes.take(call.lane!);
    if (!slot) return;
    this.working(call.id, () => this.#takeUp(call)).catch((error) => {
      if (!(error instanceof DatabaseUnavailable)) log("error", "gateway call failed", { error: stackOf(error) });
    }).finally(() => slot[Symbol.dispose]());
  }

  async #lookOnce(): Promise<void> {
    if (!this.#isActive) return;
    await this.#eachInLanes((call) => this.#visit(call)).catch(() => this.#lookIn(LOOK_AGAIN_MS));
    await sleep(BETWEEN_LOOKS_MS, this.#stopping.signal, this.context.clock);
  }

  #lookIn(ms: number): void {
    if (!this.#isActive) return;
    this.#cancelLook ??= this.context.clock.after(ms, () => {
      this.#cancelLook = undefined;
      void this.#look();
    });
  }

  async #renewLeases(): Promise<void> {
    const { store, clock, presence } = this.context;
    if (this.#isRenewing) return;
    this.#isRenewing = true;
    const leaseMs = LIMITS.leaseSeconds * 1000;
    while (true) {
      await sleep(leaseMs / 3, this.#stopping.signal, clock);
      if (this.#working.size === 0 || this.#stopping.signal.aborted) break;
      await store.write((db, now) => renewRuns(db, presence.id, now + leaseMs), { topics: () => [] }).catch(() => {});
    }
    this.#isRenewing = false;
  }
}
