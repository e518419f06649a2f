import { configuredServer, sessionServer } from "../../config/mcp.ts";
import type { Secrets } from "../../config/secrets.ts";
import type { Settings } from "../../config/settings.ts";
import type { McpServers } from "../../contract/mod.ts";
import { waitAtMost } from "../../support/clock.ts";
import type { Log } from "../../support/log.ts";
import type { Tool } from "../tool.ts";
import type { McpLogins } from "./oauth/logins.ts";
import { type McpPreamble, mcpPreamble } from "./preamble.ts";
import type { Server } from "./server.ts";

/** How long a turn waits for a server that has failed before. If it starts later, a later model call has its tools. */
const RETRY_WAIT_MS = 5000;

export interface McpSession {
  sessionId: string;
  workspace: string;
  /** The servers that it has besides those of config.toml. */
  own: McpServers;
  /** A member's session has only those servers of config.toml that are marked for members. */
  confined?: boolean;
  /** A backend's session has none, since its user would be the one to allow their calls. */
  isBackends?: boolean;
}

interface Running {
  /** `own`, as JSON. */
  settings: string;
  servers: Server[];
  /** The turn in which the servers that failed were last tried. */
  triedInTurn?: string | null;
}

/** The MCP servers of every session. No two sessions share one, and the SDK is loaded only for one that has any. */
export class McpPool {
  readonly #sessions = new Map<string, Running>();

  constructor(
    private readonly settings: Settings,
    private readonly secrets: Secrets,
    private readonly log: Log,
    private readonly logins?: McpLogins,
  ) {}

  /** What the servers offer at this moment. One that cannot start is tried again once in each turn. */
  async preamble(session: McpSession, turnId: string | null): Promise<McpPreamble> {
    const running = await this.#running(session);
    const retry = running.triedInTurn !== turnId;
    running.triedInTurn = turnId;
    await Promise.all(running.servers.map(async (server) => {
      if (!server.failure) await this.#refresh(server, session);
      else if (retry) await waitAtMost(RETRY_WAIT_MS, this.#refresh(server, session));
    }));
    return mcpPreamble(running.servers);
  }

  /** Looks among the tools that the model was last offered. */
  async find(name: string, session: McpSession): Promise<Tool | undefined> {
    const servers = (await this.#running(session)).servers.filter((server) => name.startsWith(`mcp__${server.name}__`));
    const untried = servers.filter(({ offer, failure }) => !offer && !failure);
    await Promise.all(untried.map((server) => this.#refresh(server, session)));
    const tool = servers.flatMap(({ offer }) => offer?.tools ?? []).find((it) => it.name === name);
    const failed = servers.find(({ failure }) => failure);
    if (!tool && failed) throw new Error(whyNotStarted(failed));
    return tool;
  }

  /** Tells a server that waits for a form's answer that none will come. */
  abandonOpenCalls(sessionId: string): void {
    for (const server of this.#sessions.get(sessionId)?.servers ?? []) server.abandonOpenCalls();
  }

  async release(sessionId: string): Promise<void> {
    const servers = this.#sessions.get(sessionId)?.servers ?? [];
    this.#sessions.delete(sessionId);
    await Promise.all(servers.map((server) => server.close()));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions.keys()].map((id) => this.release(id)));
  }

  async #running({ sessionId, workspace, own, confined, isBackends }: McpSession): Promise<Running> {
    const { config, env } = this.settings;
    const settings = JSON.stringify(own);
    const configured = Object.entries(config.mcp).filter(([, { members }]) => !isBackends && (members || !confined));
    const entries = Object.entries({ ...Object.fromEntries(configured), ...own });
    if (entries.length === 0 && !this.#sessions.has(sessionId)) return { settings, servers: [] };
    const [{ Server }, { foldersFor }] = await Promise.all([import("./server.ts"), import("./start-folder.ts")]);
    const kept = this.#sessions.get(sessionId);
    if (kept?.settings === settings) return kept;
    // Another process may have replaced the session's servers.
    const stopped = this.release(sessionId);
    const log: Log = (level, message, fields) => this.log(level, message, { ...fields, session_id: sessionId });
    const servers = entries.map(([name, entry]) => {
      // An editor cannot give a `cwd`, and itself starts its servers in the project.
      if (Object.hasOwn(own, name)) {
        return new Server(name, sessionServer(entry), { workspace }, this.secrets, undefined, log);
      }
      return new Server(
        name,
        configuredServer(entry, env),
        foldersFor(workspace, this.settings.home),
        this.secrets,
        this.logins?.of(name),
        log,
      );
    });
    const running = { settings, servers };
    this.#sessions.set(sessionId, running);
    await stopped;
    return running;
  }

  async #refresh(server: Server, { sessionId }: McpSession): Promise<void> {
    const logged = new Set(server.offer?.notes);
    await server.refresh();
    const notes = server.offer?.notes.filter((note) => !logged.has(note)) ?? [];
    if (notes.length === 0) return;
    this.log("warn", `Of the MCP server ${server.name}: ${notes.join(" ")}`, { session_id: sessionId });
  }
}

function whyNotStarted({ name, failure, folderNote }: Server): string {
  return `The MCP server ${name} could not be started: ${failure!.message}${folderNote ? ` ${folderNote}` : ""}`;
}
