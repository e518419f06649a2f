import type { McpLoginAttemptRow, McpLoginRow } from "./mcp-login-rows.ts";
import { packRows } from "./packing.ts";
import type { Db } from "./schema.ts";

export function findMcpLogin(db: Db, server: string): Promise<McpLoginRow | undefined> {
  return db.selectFrom("mcp_logins").selectAll().where("server", "=", server).executeTakeFirst();
}

export function allMcpLogins(db: Db): Promise<McpLoginRow[]> {
  return db.selectFrom("mcp_logins").selectAll().execute();
}

export async function saveMcpLogin(db: Db, row: McpLoginRow): Promise<void> {
  const [stored] = await packRows(db, "mcp_logins", [row]);
  await db.insertInto("mcp_logins").values(stored!).onConflict((it) => it.column("server").doUpdateSet(stored!))
    .execute();
}

/** False if another process holds the lock, or has changed the login since `row` was read. */
export async function lockMcpLogin(db: Db, row: McpLoginRow, now: number, until: number): Promise<boolean> {
  const locked = await db.updateTable("mcp_logins").set({ locked_until: until })
    .where("server", "=", row.server).where("version", "=", row.version).where("locked_until", "<=", now)
    .where("ended", "is", null).returning("server").execute();
  return locked.length > 0;
}

/** Does nothing if the login is no longer at `version`, so that a refresh never undoes a logout or a new login. */
export async function replaceMcpLogin(db: Db, version: string, row: McpLoginRow): Promise<void> {
  const [stored] = await packRows(db, "mcp_logins", [row]);
  await db.updateTable("mcp_logins").set(stored!).where("server", "=", row.server).where("version", "=", version)
    .execute();
}

export async function deleteMcpLogin(db: Db, server: string): Promise<void> {
  await db.deleteFrom("mcp_logins").where("server", "=", server).execute();
  await db.deleteFrom("mcp_login_attempts").where("server", "=", server).execute();
}

/** A server has one attempt at a time: the latest. */
export async function saveMcpLoginAttempt(db: Db, row: McpLoginAttemptRow): Promise<void> {
  const [stored] = await packRows(db, "mcp_login_attempts", [row]);
  await db.insertInto("mcp_login_attempts").values(stored!)
    .onConflict((it) => it.column("server").doUpdateSet(stored!)).execute();
}

/** Gives an attempt to one caller only, since a code that is used twice revokes its tokens. */
export async function takeMcpLoginAttempt(
  db: Db,
  server: string,
  stateHash: string,
): Promise<McpLoginAttemptRow | undefined> {
  const row = await db.selectFrom("mcp_login_attempts").selectAll().where("server", "=", server).executeTakeFirst();
  const deleted = await db.deleteFrom("mcp_login_attempts").where("server", "=", server)
    .where("state_hash", "=", stateHash).returning("server").execute();
  return deleted.length > 0 && row?.state_hash === stateHash ? row : undefined;
}
