import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createClient } from "@libsql/client/node";

const urlIn = (home: string) => pathToFileURL(join(home, "holdpoint.db")).href;
const literal = (value: unknown) => typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value);

/** The statements that make the database of the state folder `home` again. */
export async function dumpDatabase(home: string): Promise<string> {
  const client = createClient({ url: urlIn(home) });
  const lines = [];
  for (const { type, name, sql } of (await client.execute("select * from sqlite_schema where sql is not null")).rows) {
    lines.push(`${sql};\n`);
    if (type !== "table") continue;
    for (const row of (await client.execute(`select * from "${name}"`)).rows) {
      lines.push(`insert into "${name}" values (${Array.from(row).map(literal).join(", ")});\n`);
    }
  }
  client.close();
  return lines.join("");
}

/** Makes the database of the state folder `home` from a dump. */
export async function loadDatabase(home: string, dump: string): Promise<void> {
  const client = createClient({ url: urlIn(home) });
  await client.executeMultiple(`begin;\n${dump}commit;`).finally(() => client.close());
}

/** A dump for PostgreSQL, on which the migrations make two tables differently. */
export function forPostgres(dump: string): string {
  return dump.replace('"audit" ("seq" integer', '"audit" ("seq" bigint').replaceAll(/ without rowid;$/gm, ";");
}

const EVENT_WITH_GAPS = /^(insert into "events" values \([^{]*')(.*)', '(\[\{"at".*)'\);$/gm;

/** A dump with another folder in the place of `from`. An event's gaps are offsets into its text, so they move too. */
export function moved(dump: string, from: string, to: string): string {
  return dump.replace(EVENT_WITH_GAPS, (_, start, body, gaps) => {
    const shift = (at: number) => body.replaceAll("''", "'").slice(0, at).replaceAll(from, to).length;
    const shifted = JSON.parse(gaps).map((gap) => ({ ...gap, at: shift(gap.at) }));
    return `${start}${body}', '${JSON.stringify(shifted)}');`;
  }).replaceAll(from, to);
}
