import { type ColumnDefinitionBuilder, type Kysely, PostgresAdapter, sql } from "kysely";
import { auditStoredDecisions } from "./0010-stored-decisions.ts";

const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
const orElse = (value: string | number) => (column: ColumnDefinitionBuilder) => column.notNull().defaultTo(value);

async function createAuditLog({ schema }: Kysely<unknown>, isPostgres: boolean): Promise<void> {
  await schema.createTable("audit")
    // In SQLite only a key of this exact type is the row's own number, and needs no index beside the table.
    .addColumn("seq", isPostgres ? "bigint" : "integer", (column) => column.primaryKey())
    .addColumn("at", "bigint", required)
    .addColumn("type", "text", required)
    .addColumn("actor", "text")
    .addColumn("session_id", "text")
    .addColumn("request_id", "text")
    .addColumn("decision", "text")
    .addColumn("surface", "text")
    .addColumn("tool", "text")
    .addColumn("reason", "text")
    .addColumn("arguments", "text")
    .execute();
  await schema.createIndex("audit_by_time").on("audit").columns(["at", "seq"]).execute();
  await schema.createTable("audit_keys")
    .addColumn("key", "text", required)
    .addColumn("seq", "bigint", required)
    .addPrimaryKeyConstraint("audit_keys_key", ["key", "seq"])
    .modifyEnd(isPostgres ? sql`` : sql`without rowid`)
    .execute();
  await schema.createIndex("audit_keys_by_entry").on("audit_keys").column("seq").execute();
  await schema.alterTable("inbox_head").addColumn("audit_seq", "bigint", orElse(0)).execute();
  await schema.alterTable("inbox_head").addColumn("audit_at", "bigint", orElse(0)).execute();
}

const COUNTS = ["input", "output", "cache_read", "cache_write"];

function spendingJson(counts: string[]): string {
  const usage = COUNTS.map((name, at) => `"${name}":${counts[at]}`).join(",");
  return `{"usage":{${usage}},"usd":0,"renewed":{"tokens":0,"usd":0}}`;
}

/** A stored session's usage is that of its turns. What it cost is not known. */
async function addBudgets(db: Kysely<unknown>, isPostgres: boolean): Promise<void> {
  const { schema } = db;
  await schema.alterTable("sessions").addColumn("budget", "text").execute();
  await schema.alterTable("sessions").addColumn("spending", "text", orElse(spendingJson(COUNTS.map(() => "0"))))
    .execute();
  await schema.alterTable("turns").addColumn("request_id", "text").execute();
  const usage = isPostgres ? "cast(usage as json)" : "usage";
  const sums = COUNTS.map((name) => `' || coalesce(sum(cast(${usage} ->> '${name}' as bigint)), 0) || '`);
  await sql.raw(
    `update sessions set spending = (select '${spendingJson(sums)}' from turns where turns.session_id = sessions.id)`,
  ).execute(db);
}

async function addVotes({ schema }: Kysely<unknown>): Promise<void> {
  await schema.alterTable("turns").addColumn("prompted_by", "text").execute();
  await schema.alterTable("sessions").addColumn("prompters", "text", orElse("[]")).execute();
  await schema.alterTable("requests").addColumn("routing", "text").execute();
  await schema.alterTable("requests").addColumn("votes", "text", orElse("[]")).execute();
}

export async function up(db: Kysely<unknown>): Promise<void> {
  const isPostgres = db.getExecutor().adapter instanceof PostgresAdapter;
  await createAuditLog(db, isPostgres);
  await auditStoredDecisions(db);
  await addBudgets(db, isPostgres);
  await addVotes(db);
}
