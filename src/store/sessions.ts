import { type McpServers, NO_USAGE, notFound, type Page, type PageQuery } from "../contract/mod.ts";
import { compiled, insertRows } from "./compiled.ts";
import { bytesOf, paged } from "./paging.ts";
import type { Compaction, Coverage, GrantRow, SessionRow, SetupRow } from "./rows.ts";
import type { Db } from "./schema.ts";

const sessionById = compiled((db, id: string) => db.selectFrom("sessions").selectAll().where("id", "=", id));

export async function findSession(db: Db, id: string): Promise<SessionRow | undefined> {
  return (await sessionById(db, id))[0];
}

const lockedById = compiled((db, id: string) => db.selectFrom("sessions").selectAll().where("id", "=", id).forUpdate());
const lockedByIdIfFree = compiled((db, id: string) =>
  db.selectFrom("sessions").selectAll().where("id", "=", id).forUpdate().skipLocked()
);

/** For a database whose writers run side by side. With `skipLocked`, a row that another holds counts as absent. */
export async function lockSession(db: Db, id: string, skipLocked: boolean): Promise<SessionRow | undefined> {
  return (await (skipLocked ? lockedByIdIfFree : lockedById)(db, id))[0];
}

export async function getSession(db: Db, id: string): Promise<SessionRow> {
  const session = await findSession(db, id);
  if (!session) throw notFound("session", id);
  return session;
}

/** The columns of a session that has had no turn, and belongs to nobody. */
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
  last_seq: 0,
  log_bytes: 0,
  message_count: 0,
  pending_messages: 0,
  told_mode: null,
  told_agents_files: null,
  builtin_tools: null,
  rules: null,
  task: null,
  search_text: null,
  metadata: null,
  model_calls: 0,
  draft_id: null,
  draft_after: null,
  preamble_id: null,
  prompters: [],
  budget: null,
  spending: { usage: NO_USAGE, usd: 0, renewed: { tokens: 0, usd: 0 } },
  owner: null,
  confined: 0,
  filed_by: null,
  thread_hash: null,
} as const;

export async function insertSession(db: Db, session: SessionRow, setup: SetupRow): Promise<void> {
  await insertRows(db, "sessions", [session]);
  await insertRows(db, "setups", [setup]);
}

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
  await db.updateTable("setups").set({ compaction }).where("session_id", "=", sessionId).execute();
}

/** Says whether they differ from those stored. */
export async function saveMcpServers(db: Db, sessionId: string, mcp_servers: McpServers): Promise<boolean> {
  if (JSON.stringify((await getSetup(db, sessionId)).mcp_servers) === JSON.stringify(mcp_servers)) return false;
  await db.updateTable("setups").set({ mcp_servers }).where("session_id", "=", sessionId).execute();
  return true;
}

export const listGrants: (db: Db, sessionId: string) => Promise<GrantRow[]> = compiled((db, sessionId: string) =>
  db.selectFrom("grants").selectAll().where("session_id", "=", sessionId).orderBy("id")
);

export function pageGrants(db: Db, sessionId: string, page: PageQuery): Promise<Page<GrantRow>> {
  const query = db.selectFrom("grants").selectAll().where("session_id", "=", sessionId);
  return paged(query, "grants.id", page, "asc", { db, bytes: bytesOf("description", "covers") });
}

export async function insertGrant(db: Db, grant: GrantRow): Promise<void> {
  await db.insertInto("grants").values(grant).execute();
}

/** Gives what the grant covered, if there was one. */
export async function deleteGrant(db: Db, sessionId: string, id: string): Promise<Coverage | undefined> {
  const query = db.deleteFrom("grants").where("session_id", "=", sessionId).where("id", "=", id);
  return (await query.returning("covers").executeTakeFirst())?.covers;
}
