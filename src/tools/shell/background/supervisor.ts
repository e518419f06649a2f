import { basename, join } from "node:path";
import { LIMITS } from "../../../contract/mod.ts";
import { findSession } from "../../../store/sessions.ts";
import type { Store } from "../../../store/store.ts";
import { coalesce } from "../../../support/coalesce.ts";
import { namesIn, unlessMissing } from "../../../support/files.ts";
import { type Log, messageOf } from "../../../support/log.ts";
import type { Host } from "../../host.ts";
import { portsSocket } from "../../sandbox/ports.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { Spool } from "../spool.ts";
import { Process, type ProcessRecord } from "./process.ts";

const SWEEP_MS = 1000;

/**
 * The background processes of all sessions. A process needs no server to run, but in the sandbox it needs one for its
 * proxy and to undo what it plants for git. Each has an empty file `SESSION.RUN` in one folder, by which it is counted
 * and found again. Of the servers that share the folder, the one that has locked the file looks after the process.
 */
export class Supervisor {
  readonly #folder: string;
  /** The lock and the proxy of each process that this server looks after, by the name of its file. */
  readonly #kept = new Map<string, Disposable>();
  /** The files of processes whose sessions are in another database. */
  readonly #foreign = new Set<string>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  /** Looks at every process now, and then each second for as long as there is one. */
  readonly sweep: () => Promise<void> = coalesce(() => this.#sweep());

  constructor(
    private readonly host: Host,
    private readonly sandbox: Sandbox,
    private readonly store: Store,
    private readonly log: Log,
  ) {
    this.#folder = join(host.registryFolder, "processes");
  }

  start(): void {
    this.sweep();
    // Another server may have started a process, and may then go away.
    this.store.afterCommitElsewhere(() => this.#sweepSoon());
  }

  /** Leaves the processes running, for the next server. */
  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
    for (const name of this.#kept.keys()) this.#release(name);
  }

  list(sessionId: string): Process[] {
    return Process.allIn(this.host.folders(sessionId).spool);
  }

  /** Records a process that is about to start in `spool`. Throws, in words for the model, if there is no room. */
  admit(sessionId: string, spool: Spool, record: Omit<ProcessRecord, "number">): Process {
    const earlier = this.list(sessionId);
    const running = earlier.filter((process) => process.status() === "running");
    if (running.length >= LIMITS.sessionProcesses) {
      throw new Error(
        `Not run: the session has ${running.length} background processes, which is the limit. ` +
          `Stop one with stop_process: ${running.map(({ id }) => id).join(", ")}.`,
      );
    }
    if (namesIn(this.#folder).length >= LIMITS.serverProcesses) {
      throw new Error(
        `Not run: the server has ${LIMITS.serverProcesses} background processes, which is the limit. ` +
          "Stop one of yours, run the command in the foreground, or tell the user.",
      );
    }
    const ended = earlier.filter((process) => !process.isAlive());
    for (const process of ended.slice(0, -LIMITS.endedProcesses)) process.spool.remove();
    const process = Process.create(spool, { ...record, number: (earlier.at(-1)?.record.number ?? 0) + 1 });
    Deno.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    Deno.writeTextFileSync(join(this.#folder, `${sessionId}.${basename(spool.folder)}`), "");
    return process;
  }

  async stop(processes: Process[]): Promise<void> {
    if (processes.length === 0) return;
    await Promise.all(processes.map((process) => process.stop()));
    await this.sweep();
  }

  /** The sessions that may have a process running. */
  sessionIds(): string[] {
    return [...new Set(namesIn(this.#folder).map((name) => name.split(".")[0]!))];
  }

  /** Stops the processes of one session, or without an id those of all. */
  async stopAll(sessionId?: string): Promise<void> {
    const ids = sessionId ? [sessionId] : this.sessionIds();
    await this.stop(ids.flatMap((id) => this.list(id)));
  }

  #sweepSoon(): void {
    if (this.#closed || this.#timer !== undefined) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.sweep();
    }, SWEEP_MS);
    Deno.unrefTimer(this.#timer);
  }

  async #sweep(): Promise<void> {
    const warn = (error: unknown): void =>
      this.log("warn", "background process not checked", { error: messageOf(error) });
    try {
      const names = new Set([...namesIn(this.#folder), ...this.#kept.keys()]);
      for (const name of names) await this.#check(name).catch(warn);
      if (names.size === 0) return;
    } catch (error) {
      warn(error);
    }
    this.#sweepSoon();
  }

  async #check(name: string): Promise<void> {
    if (this.#closed) return;
    const [sessionId, runId] = name.split(".") as [string, string];
    const spool = new Spool(join(this.host.folders(sessionId).spool, runId));
    const process = Process.of(spool);
    if (process?.isAlive()) {
      if (!this.#kept.has(name) && !this.#foreign.has(name)) await this.#adopt(name, sessionId, spool);
      if (this.#kept.has(name)) await process.checkPlanted();
      return;
    }
    // If the wrapper alone was killed, nothing else would end what it started.
    if (spool.exitCode() === null) spool.signal("SIGKILL");
    await process?.checkPlanted();
    this.#release(name);
    for (const path of [portsSocket(spool.folder), join(this.#folder, name)]) {
      unlessMissing(() => Deno.removeSync(path, { recursive: true }));
    }
  }

  async #adopt(name: string, sessionId: string, spool: Spool): Promise<void> {
    using held = new DisposableStack();
    const file = held.use(unlessMissing(() => Deno.openSync(join(this.#folder, name))));
    if (!file?.tryLockSync(true)) return;
    if (!await this.store.read((db) => findSession(db, sessionId))) return void this.#foreign.add(name);
    held.use(await this.sandbox.connect({ sessionId, folders: this.host.folders(sessionId) }, spool.folder));
    if (!this.#closed) this.#kept.set(name, held.move());
  }

  #release(name: string): void {
    this.#kept.get(name)?.[Symbol.dispose]();
    this.#kept.delete(name);
    this.#foreign.delete(name);
  }
}
