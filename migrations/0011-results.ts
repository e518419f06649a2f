import { type ColumnDefinitionBuilder, type Kysely, sql } from "kysely";

const counter = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull().defaultTo(0);

/** Frozen copies of what the server does with a prompt, since a migration must not change with it. */
const TASK_CHARS = 200;
/** JSON may take six characters to spell one. */
const READ_CHARS = 6 * TASK_CHARS + 100;
const BATCH = 500;

/** The opening of a prompt, from the start of its JSON, which may end in the middle of an escape. */
function taskOf(json: string): string {
  const [body] = /^"(?:[^"\\]|\\u[0-9a-f]{4}|\\[^u])*/.exec(json)!;
  const line = (JSON.parse(`${body}"`) as string).replace(/\s+/g, " ").trim();
  const whole = line.length <= TASK_CHARS && json[body.length] === '"';
  return whole ? line : `${line.slice(0, TASK_CHARS - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

function searchable(text: string | null): string {
  return (text ?? "").toWellFormed().normalize("NFC").toLowerCase().replace(/[\s\0]+/g, " ").trim();
}

async function fillTasks(db: Kysely<unknown>): Promise<void> {
  for (let after = "";;) {
    const { rows } = await sql<{ id: string; title: string | null; prompt: string | null }>`
      select id, title, (select substr(prompt, 1, ${sql.lit(READ_CHARS)}) from turns
        where turns.session_id = sessions.id order by position limit 1) as prompt
      from sessions where id > ${after} order by id limit ${sql.lit(BATCH)}`.execute(db);
    if (rows.length === 0) return;
    after = rows.at(-1)!.id;
    const values = rows.map(({ id, title, prompt }) => {
      const task = prompt === null ? null : taskOf(prompt);
      const search = `${searchable(title && JSON.parse(title))}\n${searchable(task)}`;
      return sql`(${id}, ${task === null ? null : JSON.stringify(task)}, ${search})`;
    });
    await sql`update sessions set task = filled.column2, search_text = filled.column3
      from (values ${sql.join(values)}) as filled where sessions.id = filled.column1`.execute(db);
  }
}

export async function up(db: Kysely<unknown>): Promise<void> {
  const { schema } = db;
  await schema.alterTable("requests").addColumn("context", "text").execute();
  for (const name of ["context", "output_schema", "output"]) {
    await schema.alterTable("turns").addColumn(name, "text").execute();
  }
  for (const name of ["corrections", "calls_succeeded", "calls_failed", "calls_denied"]) {
    await schema.alterTable("turns").addColumn(name, "bigint", counter).execute();
  }
  await sql`update turns set calls_succeeded = counted.succeeded, calls_failed = counted.failed,
      calls_denied = counted.denied
    from (select turn_id, count(*) filter (where status = 'succeeded') as succeeded,
      count(*) filter (where status = 'failed') as failed, count(*) filter (where status = 'denied') as denied
      from calls group by turn_id) as counted
    where turns.id = counted.turn_id`.execute(db);

  for (const name of ["task", "metadata", "search_text"]) {
    await schema.alterTable("sessions").addColumn(name, "text").execute();
  }
  await fillTasks(db);
  await sql`create index sessions_by_update on sessions (updated_at, id)`.execute(db);
  await sql`create index sessions_by_owner_and_update on sessions (owner, updated_at, id) where owner is not null`
    .execute(db);
  await sql`create index sessions_busy on sessions (status, id) where status <> 'idle'`.execute(db);
}
