import type { Secrets } from "../../config/secrets.ts";
import type { McpServers } from "../../contract/mod.ts";
import type { Scope } from "../../policy/scope.ts";
import { type Log, messageOf } from "../../support/log.ts";
import type { Tool } from "../tool.ts";
import type { Server } from "./server.ts";

/** The MCP servers of every session. No two sessions share one, and the SDK is loaded only for one that has any. */
export class McpPool {
  readonly #sessions = new Map<string, { settings: string; servers: Server[] }>();

  constructor(private readonly configured: McpServers, private readonly secrets: Secrets, private readonly log: Log) {}

  /** The tools of the servers that work, and a line for each that does not. */
  async list(scope: Scope, own: McpServers): Promise<{ tools: Tool[]; faults: string[] }> {
    return await this.#toolsOf(await this.#serversOf(scope, own), scope);
  }

  async find(name: string, scope: Scope, own: McpServers): Promise<Tool | undefined> {
    const servers = (await this.#serversOf(scope, own)).filter((server) => name.startsWith(`mcp__${server.name}__`));
    const { tools, faults } = await this.#toolsOf(servers, scope);
    const tool = tools.find((it) => it.name === name);
    if (!tool && faults[0]) throw new Error(faults[0]);
    return tool;
  }

  async release(sessionId: string): Promise<void> {
    const servers = this.#sessions.get(sessionId)?.servers ?? [];
    this.#sessions.delete(sessionId);
    await Promise.all(servers.map((server) => server.close()));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions.keys()].map((id) => this.release(id)));
  }

  async #serversOf({ sessionId, workspace }: Scope, own: McpServers): Promise<Server[]> {
    const settings = Object.entries({ ...this.configured, ...own });
    if (settings.length === 0 && !this.#sessions.has(sessionId)) return [];
    const { Server } = await import("./server.ts");
    const kept = this.#sessions.get(sessionId);
    if (kept?.settings === JSON.stringify(own)) return kept.servers;
    // Another process may have replaced the session's servers.
    const stopped = this.release(sessionId);
    const servers = settings.map(([name, server]) => new Server(name, server, workspace, this.secrets));
    this.#sessions.set(sessionId, { settings: JSON.stringify(own), servers });
    await stopped;
    return servers;
  }

  async #toolsOf(servers: Server[], { sessionId }: Scope): Promise<{ tools: Tool[]; faults: string[] }> {
    const faults: string[] = [];
    const lists = await Promise.all(servers.map((server) =>
      server.tools().catch((error) => {
        const fault = `The MCP server ${server.name} could not be started: ${messageOf(error)}`;
        this.log("warn", fault, { session_id: sessionId });
        faults.push(fault);
        return [];
      })
    ));
    // Providers refuse a list that has one name twice.
    return { tools: [...Map.groupBy(lists.flat(), ({ name }) => name).values()].map(([first]) => first!), faults };
  }
}
