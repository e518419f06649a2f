// @ts-types="@modelcontextprotocol/sdk/types"
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { Redactor, type Secrets, secretsOfServer } from "../../config/secrets.ts";
import { type Arguments, LIMITS, type McpServer } from "../../contract/mod.ts";
import { sha256 } from "../../support/ids.ts";
import type { Tool } from "../tool.ts";
import { Connection } from "./connection.ts";
import { mcpTool, type Provider } from "./tool.ts";

/** One reply's calls are each looked up more than once. They share a failure rather than each wait for their own. */
const FAILURE_HOLDS_MS = 2000;

/** One session's use of one MCP server. It is started when needed, and again after it has died or been idle. */
export class Server implements Provider {
  readonly identity: string;
  readonly #own: Redactor;
  #connection?: Connection;
  #started?: Promise<Connection>;
  #retryAt = 0;
  #tools?: Tool[];
  #idle?: ReturnType<typeof setTimeout>;

  constructor(
    readonly name: string,
    private readonly settings: McpServer,
    private readonly cwd: string,
    private readonly secrets: Secrets,
  ) {
    this.#own = new Redactor(secretsOfServer(settings));
    // A new token or time limit does not make it another server.
    const { command, args, url, env = {}, headers = {} } = settings;
    const place = [command, args, url, settings.cwd, Object.entries(env).sort(), Object.entries(headers).sort()];
    this.identity = sha256(this.#own.redact(JSON.stringify(place)));
  }

  redact(text: string): string {
    return this.#own.redact(this.secrets.redact(text));
  }

  async tools(): Promise<Tool[]> {
    if (!this.#tools) await this.#connect();
    return this.#tools!;
  }

  async call(tool: string, args: Arguments, signal: AbortSignal): Promise<CallToolResult> {
    for (let tries = 0; tries < 2; tries++) {
      const connection = await this.#connect();
      clearTimeout(this.#idle);
      const reply = await connection.call(tool, args, signal).finally(() => this.#stopWhenIdle());
      if (reply !== "stale") return reply;
    }
    throw new Error("it answered 404, also on a new connection.");
  }

  async close(): Promise<void> {
    clearTimeout(this.#idle);
    await this.#connection?.close();
  }

  #connect(): Promise<Connection> {
    if (this.#started && (!this.#connection!.ended || Date.now() < this.#retryAt)) return this.#started;
    const options = { cwd: this.cwd, env: this.secrets.commandEnv, redact: (text: string) => this.redact(text) };
    const connection = this.#connection = new Connection(this.settings, options);
    return this.#started = connection.start().then((offered) => {
      this.#tools = offered.map((it) => mcpTool(this, it));
      this.#stopWhenIdle();
      return connection;
    }, (error) => {
      this.#retryAt = Date.now() + FAILURE_HOLDS_MS;
      throw error;
    });
  }

  #stopWhenIdle(): void {
    clearTimeout(this.#idle);
    if (this.#connection!.ended) return;
    this.#idle = setTimeout(() => this.close(), LIMITS.mcpIdleSeconds * 1000);
    Deno.unrefTimer(this.#idle);
  }
}
