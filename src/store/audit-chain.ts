/**
 * Each entry is inserted with its hash, under the head's lock. The hash covers the entry's number and time, which only
 * the head knows. libSQL has told them by then, so we compute it. PostgreSQL is not waited for, so it is sent the
 * canonical JSON with two holes, and computes the hash itself.
 */
import { sql } from "kysely";
import { canonicalJson, entryHash, NO_HASH } from "../support/audit-hash.ts";
import { timestamp } from "../support/clock.ts";
import { columnsOf, insertRows, writeOfShape } from "./compiled.ts";
import type { AdvancedHead } from "./head.ts";
import { packRows } from "./packing.ts";
import type { StoredAuditRow } from "./rows.ts";
import type { Db } from "./schema.ts";

export type UnplacedRow = Omit<StoredAuditRow, "seq" | "at" | "stretch" | "hash">;

/** The value as it will be read back, with U+FFFD for each half of a surrogate pair, which has no canonical form. */
export function asStored<T>(value: T): T {
  const json = JSON.stringify(value).replace(/\\(?:\\|ud[89a-f]\w\w)/g, (found) => found.length > 2 ? "\ufffd" : found);
  return JSON.parse(json);
}

function contentOf({ actor_key: _key, call_id: _id, ...content }: UnplacedRow): object {
  return content;
}

/** The canonical JSON before the value of `at`, between that and the value of `seq`, and after it. */
function aroundHoles(row: UnplacedRow): string[] {
  const fields = Object.entries(contentOf(row));
  const between = (first: string, last: string): string =>
    canonicalJson(Object.fromEntries(fields.filter(([name]) => name > first && name < last))).slice(1, -1);
  return [`{${between("", "at")},"at":"`, `",${between("at", "seq")},"seq":`, `,${between("seq", "~")}}`];
}

/** One row to a statement, since each reads the hash of the one before. */
async function insertHashing(db: Db, row: UnplacedRow, behind: number): Promise<void> {
  const [packed] = await packRows(db, "audit", [row]);
  const names = Object.keys(packed!);
  const insert = writeOfShape(`chained audit ${names}`, (db, behind, start, middle, end, ...values) => {
    const seq = sql`cast(audit_seq - ${behind} as bigint)`;
    const previous = sql`coalesce((select hash from audit where audit.seq = ${seq} - 1), ${sql.lit(NO_HASH)})`;
    const at = sql`to_char(timestamp 'epoch' + audit_at * interval '1 ms', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;
    const text = sql`${previous} || ${start} || ${at} || ${middle} || ${seq} || ${end}`;
    const columns = { ...columnsOf(names, values), seq, at: sql`audit_at`, stretch: sql`audit_stretch` };
    const hash = sql`encode(sha256(convert_to(${text}, 'UTF8')), 'hex')`;
    return db.insertInto("audit").columns([...Object.keys(columns), "hash"] as never[])
      .expression(sql`select ${sql.join([...Object.values(columns), hash])} from inbox_head`);
  });
  await insert(db, {}, behind, ...aroundHoles(row), ...Object.values(packed!));
}

/** Writes `rows` in the last places that the head has given out. */
export async function insertChained(db: Db, rows: UnplacedRow[], head: AdvancedHead | undefined): Promise<void> {
  if (!head) {
    for (const [position, row] of rows.entries()) await insertHashing(db, row, rows.length - 1 - position);
    return;
  }
  const { audit_seq, audit_at: at, audit_stretch: stretch } = head;
  let hash = head.previous_hash ?? NO_HASH;
  const chained = rows.map((row, position) => {
    const seq = audit_seq - (rows.length - 1 - position);
    hash = entryHash(hash, { ...contentOf(row), seq, at: timestamp(at) });
    return { ...row, seq, at, stretch, hash };
  });
  await insertRows(db, "audit", chained);
}
