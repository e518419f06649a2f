import { configuredServer } from "../config/mcp.ts";
import type { Secrets } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { LIMITS } from "../contract/mod.ts";
import { type Log, messageOf } from "../support/log.ts";
import type { McpLogins } from "../tools/mcp/oauth/logins.ts";
import type { Server } from "../tools/mcp/server.ts";
import type { Upstream, Upstreams } from "./context.ts";

const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [500, 10_000];

interface Entry {
  server: Server;
  upstream: Upstream;
  usedAt: number;
}

/** The real servers. The SDK is loaded when the first is needed. */
export class UpstreamPool implements Upstreams {
  readonly #entries = new Map<string, Promise<Entry>>();
  #sweeper?: ReturnType<typeof setInterval>;

  constructor(
    private readonly settings: Settings,
    private readonly secrets: Secrets,
    private readonly workspace: string,
    private readonly log: Log,
    private readonly logins: McpLogins,
  ) {}

  async of(tokenId: string, name: string): Promise<Upstream | undefined> {
    if (!Object.hasOwn(this.settings.config.mcp, name)) return undefined;
    const key = `${tokenId} ${name}`;
    if (!this.#entries.has(key)) this.#entries.set(key, this.#open(name));
    if (!this.#sweeper) {
      Deno.unrefTimer(this.#sweeper = setInterval(() => this.#dropUnused(), LIMITS.mcpIdleSeconds * 1000));
    }
    const entry = await this.#entries.get(key)!;
    entry.usedAt = performance.now();
    return entry.upstream;
  }

  async close(): Promise<void> {
    clearInterval(this.#sweeper);
    await Promise.all(this.#entries.values().map(async (entry) => (await entry).server.close()));
  }

  async #dropUnused(): Promise<void> {
    for (const [key, opening] of this.#entries) {
      const { server, usedAt } = await opening;
      if (server.isStopped && performance.now() - usedAt > LIMITS.mcpIdleSeconds * 1000) this.#entries.delete(key);
    }
  }

  async #open(name: string): Promise<Entry> {
    const [{ Server }, { foldersFor }, { runLeg }, { LoginFailure }] = await Promise.all([
      import("../tools/mcp/server.ts"),
      import("../tools/mcp/start-folder.ts"),
      import("../tools/mcp/leg.ts"),
      import("../tools/mcp/connection.ts"),
    ]);
    const { config, env, home } = this.settings;
    const server = new Server(
      name,
      configuredServer(config.mcp[name]!, env),
      foldersFor(this.workspace, home),
      this.secrets,
      this.logins.of(name),
    );
    const upstream: Upstream = {
      name,
      identity: server.identity,
      get tools() {
        return server.offer?.tools;
      },
      get hasChanged() {
        return server.hasChanged;
      },
      ready: this.#withBackoff(server, (cause) => cause instanceof LoginFailure),
      call: ({ definition }, args, options, input) => runLeg({ provider: server, definition, args, ...options }, input),
      redact: (text) => server.redact(text),
    };
    return { server, upstream, usedAt: 0 };
  }

  /** A server that cannot start is left alone for a growing while, and is logged once. A login takes effect at once. */
  #withBackoff(server: Server, needsLogin: (cause: unknown) => boolean): Upstream["ready"] {
    let failure: { error: Error; pauseMs: number; until: number } | undefined;
    return async (maxAgeMs) => {
      if (failure && performance.now() < failure.until) throw failure.error;
      const before = failure;
      try {
        await server.ready(maxAgeMs);
        failure = undefined;
      } catch (cause) {
        const error = new Error(
          `The MCP server ${server.name} could not be started: ${server.redact(messageOf(cause))}`,
        );
        if (!failure) this.log("warn", error.message);
        const pauseMs = before ? Math.min(2 * before.pauseMs, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
        failure = { error, pauseMs, until: needsLogin(cause) ? 0 : performance.now() + pauseMs };
        throw error;
      }
    };
  }
}
