/** Preambles are stored under their hash, so sessions that have the same one share a row, and a row never changes. */
import { sql } from "kysely";
import { sha256 } from "../support/ids.ts";
import { compiled } from "./compiled.ts";
import type { SessionRow } from "./rows.ts";
import type { Db, StoredPreamble } from "./schema.ts";

const MOST_KEPT = 16;
const LONGEST_KEPT_CHARS = 256 * 1024;
/** The preambles that were used last, by hash. Each is shared, so nobody may modify it. */
const kept = new Map<string, StoredPreamble>();

function keep(id: string, json: string): StoredPreamble {
  const preamble: StoredPreamble = JSON.parse(json);
  if (kept.size >= MOST_KEPT) kept.clear();
  if (json.length <= LONGEST_KEPT_CHARS) kept.set(id, preamble);
  return preamble;
}

// These two need the JSON as text anyway, so it passes as raw SQL.
const preambleById = compiled((db, id: string) =>
  db.selectFrom("preambles").select(sql<string>`preamble`.as("json")).where("id", "=", id).limit(sql.lit(1))
);
const insertPreamble = compiled((db, id: string, json: string) =>
  db.insertInto("preambles").values({ id, preamble: sql`${json}` }).onConflict((it) => it.doNothing())
);

export async function findPreamble(db: Db, id: string | null): Promise<StoredPreamble | undefined> {
  if (id === null) return undefined;
  if (kept.has(id)) return kept.get(id);
  const [row] = await preambleById(db, id);
  return row && keep(id, row.json);
}

/** Gives its hash. */
export async function savePreamble(db: Db, preamble: StoredPreamble): Promise<string> {
  const json = JSON.stringify(preamble);
  const id = sha256(json);
  await insertPreamble(db, id, json);
  return id;
}

/** Deletes a session's preamble, unless another session has it too. */
export async function releasePreamble(db: Db, { id, preamble_id }: Readonly<SessionRow>): Promise<void> {
  if (preamble_id === null) return;
  kept.delete(preamble_id);
  const users = db.selectFrom("sessions").select("id").where("preamble_id", "=", preamble_id).where("id", "!=", id);
  await db.deleteFrom("preambles").where("id", "=", preamble_id).where(({ not, exists }) => not(exists(users)))
    .execute();
}
