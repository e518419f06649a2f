import { configuredServer } from "../config/mcp.ts";
import type { Secrets } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { LIMITS } from "../contract/mod.ts";
import { type Log, messageOf } from "../support/log.ts";
import type { McpLogins } from "../tools/mcp/oauth/logins.ts";
import type { Server } from "../tools/mcp/server.ts";
import type { Upstream, Upstreams } from "./context.ts";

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
      if (!server.isStopped || performance.now() - usedAt <= LIMITS.mcpIdleSeconds * 1000) continue;
      this.#entries.delete(key);
      void server.close();
    }
  }

  async #open(name: string): Promise<Entry> {
    const [{ Server }, { foldersFor }, { runLeg }] = await Promise.all([
      import("../tools/mcp/server.ts"),
      import("../tools/mcp/start-folder.ts"),
      import("../tools/mcp/leg.ts"),
    ]);
    const { config, env, home } = this.settings;
    const server = new Server(
      name,
      configuredServer(config.mcp[name]!, env),
      foldersFor(this.workspace, home),
      this.secrets,
      this.logins.of(name),
      this.log,
    );
    let isFirstStart = config.mcp[name]!.command !== undefined;
    const upstream: Upstream = {
      name,
      identity: server.identity,
      get tools() {
        return server.offer?.tools;
      },
      get hasChanged() {
        return server.hasChanged;
      },
      get isFirstStart() {
        return isFirstStart;
      },
      ready: (maxAgeMs) =>
        server.ready(maxAgeMs).finally(() => isFirstStart = false).catch((cause) => {
          throw new Error(`The MCP server ${name} could not be started: ${server.redact(messageOf(cause))}`);
        }),
      call: ({ definition }, args, options, input) => runLeg({ provider: server, definition, args, ...options }, input),
      redact: (text) => server.redact(text),
    };
    return { server, upstream, usedAt: 0 };
  }
}
