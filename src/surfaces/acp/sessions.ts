import type { ListSessionsRequest, ListSessionsResponse, SessionInfo } from "@agentclientprotocol/sdk";
import { Problem, type Session } from "../../contract/mod.ts";
import type { Backend } from "./backend.ts";
import { asTitle } from "./calls.ts";
import type { Editor } from "./editor.ts";
import { isNotFound, sessionNotFound } from "./errors.ts";
import { absolute, mcpServersOf } from "./inputs.ts";
import { literal } from "./markdown.ts";
import { OpenSession } from "./open-session.ts";
import { knownModels } from "./settings.ts";

interface Opening {
  cwd: string;
  mcpServers?: object[];
}

/** A workspace is stored by its real path, and an editor may know it by a link. */
function isWorkspace(cwd: string): (session: Session) => boolean {
  const paths = [cwd, cwd.replace(/(.)\/+$/, "$1")];
  try {
    paths.push(Deno.realPathSync(cwd));
  } catch { /* It may be on the server's machine only. */ }
  return ({ workspace }) => paths.includes(workspace);
}

/** What both versions of the protocol do with sessions, for one connection. */
export class Sessions {
  readonly #open = new Map<string, OpenSession>();

  /** `disconnected` aborts when the connection ends. */
  constructor(
    private readonly backend: Backend,
    private readonly editorOf: (sessionId: string) => Editor,
    readonly disconnected: AbortSignal,
  ) {}

  async create({ cwd, mcpServers }: Opening): Promise<[id: string, OpenSession]> {
    const { client, defaults } = this.backend;
    const body = { ...defaults, workspace: absolute(cwd), mcp_servers: mcpServersOf(mcpServers) };
    const session = await client.createSession(body);
    const open = await this.#adopt(session);
    await open.read(false);
    return [session.id, open];
  }

  async resume({ sessionId, cwd, mcpServers }: Opening & { sessionId: string }, replay: boolean): Promise<OpenSession> {
    const isHere = isWorkspace(absolute(cwd));
    const { client } = this.backend;
    const session = await client.updateSession(sessionId, { mcp_servers: mcpServersOf(mcpServers) }).catch((error) => {
      if (error instanceof Problem && error.code === "is_thread") return client.session(sessionId);
      throw error;
    });
    const open = await this.#adopt(session);
    await open.read(replay, async () => {
      if (session.workspace && !isHere(session)) {
        await open.editor.say(literal(`This session works in ${session.workspace}, not in ${cwd}.`));
      }
      await open.tellState();
    });
    return open;
  }

  get(id: string): OpenSession {
    const open = this.#open.get(id);
    if (open) return open;
    throw sessionNotFound(id, `The session ${JSON.stringify(id)} is not open here. Load or resume it first.`);
  }

  async list({ cwd, cursor }: ListSessionsRequest): Promise<ListSessionsResponse> {
    const wanted = typeof cwd === "string" ? isWorkspace(absolute(cwd)) : () => true;
    const threads = cursor ? [] : await this.#waitingThreads(cwd ?? "/");
    let found: Session[];
    do {
      const page = await this.backend.client.sessions({ cursor: cursor ?? undefined });
      found = page.items.filter(wanted);
      cursor = page.next_cursor;
    } while (cursor && found.length === 0);
    return {
      sessions: [
        ...threads,
        ...found.map((it) => ({
          sessionId: it.id,
          cwd: cwd ?? it.workspace,
          title: it.title ?? it.task,
          updatedAt: it.updated_at,
        })),
      ],
      nextCursor: cursor ?? undefined,
    };
  }

  async cancel(id: string): Promise<void> {
    const cancel = this.#open.get(id)?.cancel();
    if (!cancel) return;
    this.backend.cancels.add(cancel);
    await cancel.finally(() => this.backend.cancels.delete(cancel));
  }

  /** Like `delete`, succeeds if there is no such session. */
  async close(id: string): Promise<Record<string, never>> {
    return await done(this.#open.get(id)?.close() ?? this.backend.closeSession(id));
  }

  async delete(id: string): Promise<Record<string, never>> {
    await this.close(id);
    return await done(this.backend.client.deleteSession(id));
  }

  /** The threads of the newest pending requests that no session made. They have no folder, so they are listed in every one. */
  async #waitingThreads(cwd: string): Promise<SessionInfo[]> {
    const { items } = await this.backend.client.inbox({ view: "summary", order: "desc" });
    const threads = Map.groupBy(items.filter(({ origin }) => origin !== "agent"), ({ session_id }) => session_id);
    return [...threads].map(([sessionId, [newest]]) => (
      { sessionId, cwd, title: `Inbox: ${asTitle(newest!.title)}`, updatedAt: newest!.created_at }
    ));
  }

  async #adopt(session: Session): Promise<OpenSession> {
    const { id } = session;
    const models = await knownModels(this.backend.client);
    const forget = (): void => void (this.#open.get(id) === open && this.#open.delete(id));
    const open = this.#open.get(id) ??
      new OpenSession(this.backend, this.editorOf(id), session, models, this.disconnected, forget);
    this.#open.set(id, open);
    await open.adopt(session);
    return open;
  }
}

async function done(work: Promise<void>): Promise<Record<string, never>> {
  try {
    await work;
  } catch (error) {
    if (!isNotFound(error)) throw error;
  }
  return {};
}
