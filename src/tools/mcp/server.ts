import type { ResolvedServer } from "../../config/mcp.ts";
import { Redactor, type Secrets } from "../../config/secrets.ts";
import { LIMITS, type McpServer } from "../../contract/mod.ts";
import type { FormAnswer } from "../../store/rows.ts";
import { Backoff, type Delays } from "../../support/backoff.ts";
import { sha256 } from "../../support/ids.ts";
import type { Log } from "../../support/log.ts";
import type { CallParams, ToolDefinition } from "./client.ts";
import { Connection, type Listing, LoginFailure, ServerFailure } from "./connection.ts";
import type { Provider } from "./leg.ts";
import type { OpenLogin } from "./oauth/logins.ts";
import { type Offer, readOffer } from "./offer.ts";
import type { CallOptions, Progress } from "./open-call.ts";
import { type Folders, startOf, STARTS_ELSEWHERE } from "./start-folder.ts";
import { type McpTool, mcpTool } from "./tool.ts";

/** How long a list with no lifetime serves the calls of tools that are on it. Else each would cost a list. */
const LIST_GRACE_MS = 60_000;
const RESTART: Delays = { firstMs: 500, longestMs: 10_000 };

/** One session's or one gateway token's use of one MCP server. It is started when needed, and again after it has died or been idle. */
export class Server implements Provider {
  /** What it last offered, which outlasts its connection. Undefined until it has started once. */
  offer?: Omit<Offer, "tools"> & { tools: McpTool[] };
  /** Why it has never started. */
  failure?: ServerFailure;
  readonly identity: string;
  readonly #redactor: Redactor;
  #connection?: Connection;
  #started?: Promise<Connection>;
  #idle?: ReturnType<typeof setTimeout>;
  #listedAt = 0;
  #listing?: Promise<void>;
  readonly #restarts: Backoff;
  /** Why it last failed to start, or stopped by itself. */
  #lastFailure?: ServerFailure;
  /** Aborted by each `close`, so that nothing that was waiting starts it afterwards. */
  #closing = new AbortController();

  constructor(
    readonly name: string,
    private readonly resolved: ResolvedServer,
    private readonly folders: Folders,
    private readonly secrets: Secrets,
    private readonly openLogin?: OpenLogin,
    private readonly log: Log = () => {},
  ) {
    this.#restarts = new Backoff({ kind: "mcp", name: `The MCP server ${name}`, log, ...RESTART });
    this.#redactor = new Redactor(resolved.secrets);
    // A new token or time limit does not make it another server.
    const { settings } = resolved;
    const { command, args, url, env = {}, headers = {} } = settings;
    const place = [command, args, url, settings.cwd, Object.entries(env).sort(), Object.entries(headers).sort()];
    this.identity = sha256(this.#redactor.redact(JSON.stringify(place)));
  }

  /** Says so if it does not start in the workspace, although it has no `cwd`. */
  get folderNote(): string | undefined {
    const { neutral } = this.folders;
    return neutral && this.#settings().cwd === neutral ? STARTS_ELSEWHERE : undefined;
  }

  /** All text from the server passes through here. The engine's own redactor does not know a session's servers. */
  redact(text: string): string {
    return this.#redactor.redact(this.secrets.redact(text));
  }

  /** Brings `offer` up to date, or sets `failure`. If a server cannot list its tools again, it keeps those it had. */
  async refresh(): Promise<void> {
    try {
      // A turn waits out the first pause, and goes on without the server during a longer one.
      if (!this.offer && this.#restarts.remainingMs <= RESTART.firstMs) await this.#waitOutPause();
      if (!this.offer) await this.#connect();
      else if (this.#connection?.listIsStale()) this.#take(await this.#connection.list());
    } catch (error) {
      if (!this.offer) this.failure = error as ServerFailure;
    }
  }

  get isStopped(): boolean {
    return this.#connection?.ended ?? true;
  }

  get hasChanged(): boolean {
    return this.isStopped || this.#connection!.listIsStale(LIST_GRACE_MS);
  }

  /** Connects, and lists its tools again if they have changed or are older than `maxAgeMs`. Throws if it cannot start. */
  async ready(maxAgeMs = Infinity): Promise<void> {
    const connection = await this.#connect();
    if (!connection.mayList || (!connection.listIsStale() && performance.now() - this.#listedAt < maxAgeMs)) return;
    this.#listing ??= connection.list().then((listing) => this.#take(listing), () => {})
      .finally(() => this.#listing = undefined);
    await this.#listing;
  }

  async call(tool: ToolDefinition, params: CallParams, options: CallOptions): Promise<Progress> {
    for (let tries = 0; tries < 2; tries++) {
      await this.#waitOutPause(options.signal);
      const connection = await this.#connect();
      clearTimeout(this.#idle);
      const reply = await connection.call(tool, params, options).finally(() => this.#stopWhenIdle());
      if (reply === "stale") continue;
      if (!connection.ended) this.#restarts.succeeded();
      return reply;
    }
    throw new Error("it answered 404, also on a new connection.");
  }

  async answer(callId: string, answer: FormAnswer, options: CallOptions): Promise<Progress | null> {
    if (!this.#connection) return null;
    clearTimeout(this.#idle);
    return await this.#connection.answer(callId, answer, options).finally(() => this.#stopWhenIdle());
  }

  abandonOpenCalls(callId?: string): void {
    if (!this.#connection) return;
    this.#connection.abandonCalls(callId);
    this.#stopWhenIdle();
  }

  async close(): Promise<void> {
    this.#closing.abort(new ServerFailure("it was stopped"));
    this.#closing = new AbortController();
    this.#restarts.close();
    clearTimeout(this.#idle);
    await this.#connection?.close();
  }

  #settings(): McpServer {
    const { settings } = this.resolved;
    if (!settings.command) return settings;
    return { ...settings, ...startOf(settings, this.folders, settings.env?.PATH ?? this.secrets.commandEnv.PATH) };
  }

  async #waitOutPause(signal?: AbortSignal): Promise<void> {
    if (!this.#isPaused) return;
    const stop = AbortSignal.any([this.#closing.signal, ...signal ? [signal] : []]);
    while (this.#isPaused && !stop.aborted) await this.#restarts.wait(stop);
    stop.throwIfAborted();
  }

  /** A server that has failed is left alone for a growing while. A login takes effect at once. */
  get #isPaused(): boolean {
    return this.isStopped && this.#restarts.remainingMs > 0 && !(this.#lastFailure instanceof LoginFailure);
  }

  #lost(failure: ServerFailure): void {
    this.#lastFailure = failure;
    this.#restarts.failed(failure.message);
  }

  #notStarted(failure: ServerFailure): ServerFailure {
    const note = this.resolved.fault ? undefined : this.folderNote;
    this.#restarts.failed(
      `The MCP server ${this.name} could not be started: ${failure.message}${note ? ` ${note}` : ""}`,
    );
    return this.#lastFailure = failure;
  }

  #connect(): Promise<Connection> {
    if (this.#started && !this.#connection!.ended) return this.#started;
    if (this.#isPaused) throw this.#lastFailure;
    if (this.resolved.fault) throw this.#notStarted(new ServerFailure(this.resolved.fault));
    if (this.folderNote) Deno.mkdirSync(this.folders.neutral!, { recursive: true, mode: 0o700 });
    const options = {
      env: this.secrets.commandEnv,
      redact: (text: string) => this.redact(text),
      openLogin: this.openLogin,
      backoff: (part: string, delays?: Delays) =>
        new Backoff({ kind: "mcp", name: `${part} of the MCP server ${this.name}`, log: this.log, ...delays }),
      onLost: (failure: ServerFailure) => this.#lost(failure),
    };
    const { signal } = this.#closing;
    const connection = this.#connection = new Connection(this.#settings(), options);
    return this.#started = connection.start().then((listing) => {
      this.#take(listing);
      this.#stopWhenIdle();
      if (!connection.ended) this.#restarts.connected();
      return connection;
    }, (failure) => {
      throw signal.aborted ? failure : this.#notStarted(failure);
    });
  }

  #take(listing: Listing): void {
    const offer = readOffer(this.name, listing, (text) => this.redact(text));
    this.offer = { ...offer, tools: offer.tools.map((tool) => mcpTool(this, tool)) };
    this.failure = undefined;
    this.#listedAt = performance.now();
  }

  #stopWhenIdle(): void {
    clearTimeout(this.#idle);
    if (this.#connection!.ended) return;
    const seconds = this.#connection!.hasOpenCall ? LIMITS.mcpOpenCallHours * 3600 : LIMITS.mcpIdleSeconds;
    this.#idle = setTimeout(() => this.close(), seconds * 1000);
    Deno.unrefTimer(this.#idle);
  }
}
