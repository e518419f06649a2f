import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError, type Transport } from "@modelcontextprotocol/client";
import { LIMITS, type McpServer } from "../../contract/mod.ts";
import type { FormAnswer } from "../../store/rows.ts";
import type { Backoff, Delays } from "../../support/backoff.ts";
import { sleep, waitAtMost } from "../../support/clock.ts";
import { neverSent, rootMessage } from "../../support/net/errors.ts";
import { oneLine } from "../../support/text.ts";
import { type CallParams, LenientClient, type Opening, type ToolDefinition } from "./client.ts";
import { LoginFault } from "./oauth/fault.ts";
import { withLogin } from "./oauth/fetch.ts";
import type { Login } from "./oauth/login.ts";
import type { OpenLogin } from "./oauth/logins.ts";
import { type CallOptions, OpenCall, type Progress } from "./open-call.ts";
import { ErrorReply, jsonOf, MayHaveRun } from "./result.ts";
import { closeTransport, openTransport, StdioTransport } from "./transport.ts";

export interface ConnectionOptions {
  env: Record<string, string>;
  redact(text: string): string;
  openLogin?: OpenLogin;
  /** Makes the backoff of one part of the connection, such as "The list of tools". */
  backoff(part: string, delays?: Delays): Backoff;
  /** The connection has ended, and not because it was closed. */
  onLost(failure: ServerFailure): void;
}

/** What a server offers, unchecked. */
export interface Listing {
  tools: unknown[];
  /** Whether it has further pages, which were not read. */
  cut?: boolean;
  instructions: string | undefined;
}

/** Its message adds the server's last output to `reason`. That output may differ each time, as the reason does not. */
export class ServerFailure extends Error {
  constructor(readonly reason: string, output = "") {
    super(output ? `${reason}. Its last output: ${output}` : `${reason}.`);
  }
}

/** It can start as soon as it has a login that works. */
export class LoginFailure extends ServerFailure {}

/** The statuses by which a server says that it has not taken a call. */
const TURNED_AWAY = [401, 403, 404, 413, 429];
const STDERR_CHARS = 4000;
/** The last revision that opens with `initialize`. A server that stops short of it does not speak a later one. */
const LAST_OLDER_REVISION = "2025-11-25";
/** How much longer than for `initialize` an HTTP server is given to say that it speaks a newer revision. */
const DISCOVER_MS = 2000;
const SUBSCRIBE_MS = 2000;
const TRY_TOKEN_MS = 5000;
/** The SDK's own time limit cannot be paused, so it is set to the longest that a timer can be. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** How long a server that failed to list its tools again is left alone. */
const RELIST: Delays = { firstMs: 60_000, longestMs: 600_000 };
/** How long a server's request waits for the calls that it is not about to end, and how often it looks. */
const [SORT_OUT_MS, SORT_OUT_STEP_MS] = [2000, 20];

function hasCode(error: unknown, code: SdkErrorCode): boolean {
  return error instanceof SdkError && error.code === code;
}

function isUnreadable(error: unknown): boolean {
  return hasCode(error, SdkErrorCode.InvalidResult) || (error instanceof Error && /Syntax|Zod/.test(error.name));
}

/** Whether this is how a server that speaks only 2026-07-28 or later might meet the older handshake. */
function refusesHandshake(error: unknown): boolean {
  if (error instanceof SdkHttpError) return error.status !== 401 && error.status !== 403;
  return error instanceof ProtocolError || hasCode(error, SdkErrorCode.ConnectionClosed);
}

/** One run of a stdio server, or one session with an HTTP server. Once `ended`, it is of no more use. */
export class Connection {
  ended = false;
  #client!: LenientClient;
  #transport?: Transport;
  #login?: Login;
  #closing?: Promise<void>;
  /** Those whose reply has yet to be taken, oldest first. */
  readonly #calls = new Map<string, OpenCall>();
  #subscribed = false;
  /** When the last list of tools stops being good. */
  #listExpires = Infinity;
  /** When the last list was read, if its server gave it no lifetime at all, as the SDK does by default. */
  #uncachedAt = Infinity;
  #stderr = "";
  #lastFault: unknown = null;
  #excess: unknown = null;

  readonly #relisting: Backoff;
  readonly #subscribing: Backoff;

  constructor(private readonly server: McpServer, private readonly options: ConnectionOptions) {
    this.#relisting = options.backoff("The list of tools", RELIST);
    this.#subscribing = options.backoff("The subscription to the tools");
  }

  /** False for a while after a list has failed. */
  get mayList(): boolean {
    return this.#relisting.remainingMs === 0;
  }

  /** A list with no lifetime counts as good for `graceMs`. */
  listIsStale(graceMs = 0): boolean {
    return !this.ended && this.mayList && performance.now() >= Math.min(this.#listExpires, this.#uncachedAt + graceMs);
  }

  /** Connects, and gives what the server offers. */
  async start(): Promise<Listing> {
    try {
      return await this.#inTime(async () => {
        if (this.options.openLogin) this.#login = await this.options.openLogin();
        if (this.ended) throw new SdkError(SdkErrorCode.ConnectionClosed, "closed");
        await this.#negotiate();
        this.#client.onclose = () => this.#end();
        const listing = await this.#list();
        this.#client.onclose = () => this.#lose(new SdkError(SdkErrorCode.ConnectionClosed, "closed"));
        return listing;
      });
    } catch (error) {
      void this.close();
      throw error;
    }
  }

  async list(): Promise<Listing> {
    try {
      const listing = await this.#inTime(() => this.#list());
      this.#relisting.succeeded();
      return listing;
    } catch (error) {
      this.#listExpires = 0;
      if (!this.ended) this.#relisting.failed((error as ServerFailure).message);
      throw error;
    }
  }

  /** "stale" means that the server has forgotten this connection, and so did not run the call. */
  async call(tool: ToolDefinition, params: CallParams, options: CallOptions): Promise<Progress | "stale"> {
    options.signal.throwIfAborted();
    this.#lastFault = null;
    const others = (): OpenCall[] => [...this.#calls.values()].filter((it) => it !== call);
    const call: OpenCall = new OpenCall(
      async ({ signal, onProgress }) => {
        if (this.#login?.exists) await this.#tryToken(signal);
        return await this.#client.rawCall(tool, params, {
          signal,
          timeout: NO_TIMEOUT_MS,
          onprogress: options.onProgress && onProgress,
        });
      },
      this.#callSeconds,
      {
        areOpen: () => others().some(({ ended }) => !ended),
        areAsking: () => others().some(({ isAsking }) => isAsking),
      },
    );
    this.#calls.set(call.id, call);
    try {
      return await this.#next(call, options);
    } catch (error) {
      const failure = this.#callFailed(error);
      if (error instanceof SdkHttpError && error.status === 404) return "stale";
      throw failure;
    }
  }

  /** A call is never sent again after a 401, so a message that can be finds out first if the token needs a refresh. */
  async #tryToken(signal: AbortSignal): Promise<void> {
    const options = { signal, timeout: TRY_TOKEN_MS };
    const client = this.#client;
    await (client.getProtocolEra() === "modern" ? client.discover(options) : client.ping(options))
      .catch((error) => {
        if (error instanceof LoginFault) throw error;
      });
  }

  async #next(call: OpenCall, options: CallOptions): Promise<Progress> {
    let progress: Progress | undefined;
    try {
      return progress = await call.next(options);
    } finally {
      if (!progress || "reply" in progress) this.#forget(call);
    }
  }

  #forget({ id }: OpenCall): void {
    this.#calls.delete(id);
    if (this.ended && this.#calls.size === 0) void this.close();
  }

  /** A call that asks cannot end, so with several it is one of those that stay. A wrong guess only delays a result. */
  async #passOn(request: unknown): Promise<FormAnswer> {
    const candidates = (): OpenCall[] => [...this.#calls.values()].filter(({ ended }) => !ended);
    const idle = (): OpenCall[] => candidates().filter(({ isAsking }) => !isAsking);
    for (let ms = 0; idle().length > 1 && ms < SORT_OUT_MS; ms += SORT_OUT_STEP_MS) await sleep(SORT_OUT_STEP_MS);
    // Outside a call there is nothing for a form to belong to.
    return await (idle().at(-1) ?? candidates().at(-1))?.ask(request) ?? { action: "cancel" };
  }

  /** Answers the request of an open call, and waits for what follows. Null if that call is not here. */
  async answer(callId: string, answer: FormAnswer, options: CallOptions): Promise<Progress | null> {
    const call = this.#calls.get(callId);
    if (!call) return null;
    call.answer(answer);
    try {
      return await this.#next(call, options);
    } catch (error) {
      throw this.#callFailed(error);
    }
  }

  get hasOpenCall(): boolean {
    return this.#calls.values().some(({ ended }) => !ended);
  }

  abandonCalls(callId?: string): void {
    for (const call of this.#calls.values().filter(({ id }) => id === (callId ?? id))) {
      if (!call.ended) call.abandon();
      this.#forget(call);
    }
  }

  get #callSeconds(): number {
    return this.server.timeout_seconds ?? LIMITS.mcpCallSeconds;
  }

  #callFailed(error: unknown): Error {
    const answered = error instanceof ProtocolError;
    // It takes no more calls, and is closed once those that it has are over.
    if (this.server.url && !answered && !hasCode(error, SdkErrorCode.RequestTimeout)) {
      // A session that the server has forgotten, or a login that has lapsed, is no fault of the server's.
      if (error instanceof LoginFault || (error instanceof SdkHttpError && error.status === 404)) this.#end();
      else this.#lose(error);
    }
    if (this.ended && this.#calls.size === 0) void this.close();
    const { message } = this.#explain(error, this.#callSeconds);
    if (answered) return new ErrorReply(message, { code: error.code, message: error.message, data: error.data });
    const isTurnedAway = error instanceof LoginFault ||
      (error instanceof SdkHttpError && TURNED_AWAY.includes(error.status));
    return isTurnedAway || neverSent(error) ? new Error(message) : new MayHaveRun(message);
  }

  #lose(error: unknown): void {
    if (!this.ended) this.options.onLost(this.#explain(error, this.#callSeconds));
    this.#end();
  }

  #end(): void {
    this.ended = true;
    this.#relisting.close();
    this.#subscribing.close();
  }

  async close(): Promise<void> {
    this.#end();
    const transport = this.#transport;
    this.#transport = undefined;
    await (this.#closing = transport ? closeTransport(transport) : this.#closing);
  }

  /**
   * Settles on the newest revision that both speak. `initialize` goes first all the same: some older servers exit, hang
   * or answer 500 if anything comes before it, whereas a newer one says that it does not speak it.
   */
  async #negotiate(): Promise<void> {
    const began = performance.now();
    const transport = this.#transport = this.#openTransport();
    const handshake = (): Promise<void> => (this.#client = this.#newClient("legacy")).connect(transport);
    try {
      await (transport instanceof StdioTransport ? transport.offeringNewest(handshake) : handshake());
    } catch (error) {
      if (this.ended || !refusesHandshake(error)) throw error;
      if (!(transport instanceof StdioTransport && transport.pid)) {
        void closeTransport(transport);
        this.#transport = this.#openTransport();
      }
      this.#client = this.#newClient("auto");
      return await this.#client.connect(this.#transport).catch(() => Promise.reject(error));
    }
    const { url, type } = this.server;
    if (url && type !== "sse" && this.#client.getNegotiatedProtocolVersion() === LAST_OLDER_REVISION) {
      await this.#upgrade(performance.now() - began + Math.min(DISCOVER_MS, this.#callSeconds * 250));
    }
  }

  /** Leaves the session with an HTTP server for the newest revision, if the server speaks that too. */
  async #upgrade(timeout: number): Promise<void> {
    const [client, transport] = [this.#newClient("modern"), this.#openTransport()];
    const speaksIt = await client.connect(transport, { timeout }).then(() => true, () => false);
    this.#lastFault = null;
    if (!speaksIt || this.ended) return void closeTransport(transport);
    this.#client.onerror = undefined;
    void closeTransport(this.#transport!);
    [this.#client, this.#transport] = [client, transport];
  }

  #openTransport(): Transport {
    this.#stderr = "";
    return openTransport(this.server, {
      ...this.options,
      authorize: this.#login && ((send) => withLogin(this.#login!, send)),
      onStderr: (text) => this.#stderr = this.options.redact(this.#stderr + text).slice(-STDERR_CHARS),
      onExcess: (error) => {
        if (this.#excess) return;
        this.#excess = error;
        void this.close();
      },
    });
  }

  #newClient(opening: Opening): LenientClient {
    const client = new LenientClient(opening);
    client.onerror = (error) => this.#lastFault = error;
    client.setNotificationHandler("notifications/tools/list_changed", () => void (this.#listExpires = 0));
    client.setRequestHandler("elicitation/create", (request) => this.#passOn(request));
    return client;
  }

  /** From 2026-07-28 on, a server tells of changes only those who ask. */
  async #subscribe(): Promise<void> {
    const client = this.#client;
    if (this.#subscribed || client.getProtocolEra() !== "modern") return;
    if (!client.getServerCapabilities()?.tools?.listChanged) return;
    const backoff = this.#subscribing;
    const tryAgain = (why: string): void => {
      this.#subscribed = false;
      if (!this.ended) this.#listExpires = Math.min(this.#listExpires, performance.now() + backoff.failed(why));
    };
    if (backoff.remainingMs > 0) return void (this.#listExpires = performance.now() + backoff.remainingMs);
    const subscribing = client.listen({ toolsListChanged: true }, { timeout: SUBSCRIBE_MS }).then(({ closed }) => {
      this.#subscribed = true;
      backoff.connected();
      void closed.then(() => tryAgain("The server ended it."));
    }, (error) => tryAgain(this.#explain(error, SUBSCRIBE_MS / 1000).message));
    await waitAtMost(SUBSCRIBE_MS, subscribing);
  }

  async #list(): Promise<Listing> {
    const listing: Listing = { tools: [], instructions: this.#client.getInstructions() };
    if (!this.#client.getServerCapabilities()?.tools) return listing;
    // A change that is announced while the pages are read makes the list stale again.
    this.#listExpires = this.#uncachedAt = Infinity;
    await this.#subscribe();
    const cursors = new Set<string>();
    let cursor: string | undefined;
    let chars = 0;
    while (listing.tools.length < LIMITS.mcpTools && cursors.size < LIMITS.mcpTools && chars < LIMITS.mcpMessageBytes) {
      const { tools, nextCursor, ttlMs } = await this.#client.rawList(cursor, {});
      if (!Array.isArray(tools)) throw new SdkError(SdkErrorCode.InvalidResult, "It has no list of tools.");
      listing.tools = listing.tools.concat(tools);
      chars += jsonOf(tools).length;
      if (typeof ttlMs === "number" && !this.#subscribed) {
        if (ttlMs > 0) this.#listExpires = Math.min(this.#listExpires, performance.now() + ttlMs);
        else this.#uncachedAt = performance.now();
      }
      if (typeof nextCursor !== "string" || !nextCursor || cursors.has(nextCursor)) return listing;
      cursors.add(cursor = nextCursor);
    }
    return { ...listing, cut: true };
  }

  /** Holds all of `work` to one time limit, however many requests it makes. */
  async #inTime<T>(work: () => Promise<T>): Promise<T> {
    const seconds = Math.min(this.server.timeout_seconds ?? Infinity, LIMITS.mcpStartSeconds);
    const { promise: late, reject } = Promise.withResolvers<never>();
    const timer = setTimeout(() => reject(new SdkError(SdkErrorCode.RequestTimeout, "timed out")), seconds * 1000);
    try {
      return await Promise.race([work(), late]);
    } catch (error) {
      throw this.#explain(error, seconds);
    } finally {
      clearTimeout(timer);
    }
  }

  #explain(error: unknown, seconds: number): ServerFailure {
    const quote = (text: string, max: number): string => oneLine(this.options.redact(text), max);
    if (this.#excess) return new ServerFailure(rootMessage(this.#excess));
    if (error instanceof LoginFault) return new LoginFailure(quote(error.message, 1000));
    if (error instanceof ProtocolError) {
      const data = error.data === undefined ? "" : ` ${jsonOf(error.data)}`;
      return new ServerFailure(`it answered with error ${error.code}: ${quote(rootMessage(error) + data, 4000)}`);
    }
    let what = quote(rootMessage(error), 1000);
    if (isUnreadable(error)) what = "its reply is not valid MCP";
    else if (error instanceof SdkHttpError) what = `it answered ${error.status} (${what})`;
    else if (hasCode(error, SdkErrorCode.RequestTimeout)) what = `it timed out, with no answer in ${seconds} s`;
    else if (hasCode(error, SdkErrorCode.ConnectionClosed)) what = "it closed the connection";
    else if ((error as { code?: unknown }).code === "ENOENT") {
      return new ServerFailure(`the program ${quote(this.server.command!, 500)}, or its folder, was not found`);
    } else return new ServerFailure(what);

    if (isUnreadable(this.#lastFault) && this.#lastFault !== error) {
      what += ", after sending something that is not valid MCP";
    } else if (this.server.url && this.#lastFault && !(error instanceof SdkHttpError) && this.#lastFault !== error) {
      what += ` (${quote(rootMessage(this.#lastFault), 200)})`;
    }
    return new ServerFailure(what, oneLine(this.#stderr.trim().slice(-500), 500));
  }
}
