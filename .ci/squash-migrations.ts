/** Writes migrations/squashed.ts again, from what all the migrations make of an empty SQLite file. */
import { join } from "node:path";
import { type Kysely, sql } from "kysely";
import { MIGRATIONS } from "../migrations/mod.ts";
import { connect } from "../src/store/open.ts";
import type { Db } from "../src/store/schema.ts";

const literal = (value: unknown): string =>
  typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value);

/** The statements that make a database again, in their order, less its record of migrations. */
export async function statementsOf(db: Db): Promise<string[]> {
  const { rows: parts } = await sql<{ type: string; name: string; sql: string }>`
    select type, name, sql from sqlite_schema where sql is not null and tbl_name != 'migrations' order by rowid`
    .execute(db);
  const statements: string[] = [];
  for (const part of parts) {
    statements.push(part.sql);
    if (part.type !== "table") continue;
    for (const row of (await sql<object>`select * from ${sql.id(part.name)}`.execute(db)).rows) {
      statements.push(`insert into "${part.name}" values (${Object.values(row).map(literal).join(", ")})`);
    }
  }
  return statements;
}

export async function statementsAfter(ids: string[]): Promise<string[]> {
  await using resources = new AsyncDisposableStack();
  const folder = resources.adopt(await Deno.makeTempDir(), (it) => Deno.remove(it, { recursive: true }));
  const database = resources.adopt(await connect(join(folder, "empty.db")), (it) => it.close());
  const migrations = await Promise.all(ids.map((id) => MIGRATIONS[id]!()));
  return await database.write(async (db) => {
    for (const { up } of migrations) await up(db as Kysely<unknown>);
    return await statementsOf(db);
  });
}

if (import.meta.main) {
  const ids = Object.keys(MIGRATIONS);
  const statements = (await statementsAfter(ids)).map((it) => `  \`${it.replace(/[`\\$]/g, "\\$&")}\`,\n`);
  const text = `// Written by .ci/squash-migrations.ts. Do not edit.
import { type Kysely, sql } from "kysely";

/** How many migrations, from the first, this stands for. */
export const COUNT = ${ids.length};

const STATEMENTS = [\n${statements.join("")}];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of STATEMENTS) await sql.raw(statement).execute(db);
}
`;
  await Deno.writeTextFile(new URL("../migrations/squashed.ts", import.meta.url), text);
}
