import type { SelectQueryBuilder } from "kysely";
import { type McpServers, NO_USAGE, notFound } from "../contract/mod.ts";
import { compiled, updateRow } from "./compiled.ts";
import { LOG_COLUMNS } from "./logs.ts";
import type { Compaction, LogRow, SessionColumns, SessionRow, SetupRow } from "./rows.ts";
import type { Db, Tables } from "./schema.ts";

/** Logs with their sessions. */
export function sessionsWithLogs(db: Db): SelectQueryBuilder<Tables, "sessions" | "logs", SessionRow> {
  return db.selectFrom("sessions").innerJoin("logs", "logs.id", "sessions.id").selectAll(["sessions", "logs"]);
}

export function isThread({ filed_by }: Pick<LogRow, "filed_by">): boolean {
  return filed_by !== null;
}

/** The API shows a thread as a session that has had no turn. */
export function asSession(thread: LogRow): SessionRow {
  return { ...NO_SESSION, ...thread, status: thread.pending > 0 ? "waiting" : "idle" };
}

/** The columns of the log, and those of the session. */
export function splitColumns(columns: Partial<SessionRow>): [Partial<LogRow>, Partial<SessionColumns>] {
  const parts: [Record<string, unknown>, Record<string, unknown>] = [{}, {}];
  for (const [name, value] of Object.entries(columns)) {
    if (value !== undefined) parts[LOG_COLUMNS.has(name) ? 0 : 1][name] = value;
  }
  return parts;
}

// Of two columns with one name, a row keeps the later.
const logById = compiled((db, id: string) =>
  db.selectFrom("logs").leftJoin("sessions", "sessions.id", "logs.id").selectAll(["sessions", "logs"]).where(
    "logs.id",
    "=",
    id,
  )
);

export async function findSession(db: Db, id: string): Promise<SessionRow | undefined> {
  const [row] = await logById(db, id) as SessionRow[];
  return row && isThread(row) ? asSession(splitColumns(row)[0] as LogRow) : row;
}

export async function getSession(db: Db, id: string): Promise<SessionRow> {
  const session = await findSession(db, id);
  if (!session) throw notFound("session", id);
  return session;
}

/** The columns of a session that has had no turn. */
export const UNUSED_SESSION = {
  status: "idle",
  active_turn_id: null,
  ready_at: null,
  queue: "step",
  waiting_for: null,
  takeovers: null,
  claimed_by: null,
  held_by: null,
  epoch: 0,
  lease_until: null,
  cancelling: 0,
  cancel_through: null,
  message_count: 0,
  pending_messages: 0,
  grants: 0,
  unanswered_turns: 0,
  blocked_turns: 0,
  told_mode: null,
  told_agents_files: null,
  builtin_tools: null,
  rules: null,
  task: null,
  search_text: null,
  metadata: null,
  on_behalf_of: null,
  model_calls: 0,
  draft_id: null,
  draft_after: null,
  preamble_id: null,
  budget: null,
  spending: { usage: NO_USAGE, usd: 0, renewed: { tokens: 0, usd: 0 } },
} as const;

const NO_SESSION = {
  ...UNUSED_SESSION,
  approval_mode: "ask",
  unattended: [] as never[],
  model: null,
  scripted: 0,
} as const;

export type Setup = Omit<SetupRow, "session_id" | "script">;

const setupOf = compiled((db, id: string) =>
  db.selectFrom("setups").select(["instructions", "mcp_servers", "tools", "compaction"]).where("session_id", "=", id)
);

/** Without its script, which may be long. */
export async function getSetup(db: Db, sessionId: string): Promise<Setup> {
  const [setup] = await setupOf(db, sessionId);
  if (!setup) throw notFound("session", sessionId);
  return setup;
}

export async function saveCompaction(db: Db, sessionId: string, compaction: Compaction): Promise<void> {
  await updateRow(db, "setups", { session_id: sessionId }, { compaction });
}

/** Says whether they differ from those stored. */
export async function saveMcpServers(db: Db, sessionId: string, mcp_servers: McpServers): Promise<boolean> {
  if (JSON.stringify((await getSetup(db, sessionId)).mcp_servers) === JSON.stringify(mcp_servers)) return false;
  await updateRow(db, "setups", { session_id: sessionId }, { mcp_servers });
  return true;
}
