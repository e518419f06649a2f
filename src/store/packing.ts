/** Encodes the JSON columns of rows. A table that has no blobs has rows that are small by the limits on their input. */
import { LIMITS } from "../contract/mod.ts";
import { BlobWriter, type Content } from "./blob-writer.ts";
import { type Db, jsonColumnsOf, type Tables } from "./schema.ts";

/** What is left of a row for its JSON, beside its ids, times and other plain columns. */
export const ROW_JSON_BYTES = LIMITS.rowBytes - 4096;

export const REQUEST_CONTENT = { arguments: true, detail: { diff: true }, answer: { arguments: true } } as const;

/**
 * `owner` is the column that names what its blobs are deleted with. `content` is what may be megabytes, or is shown in
 * several rows and events: it is read as a reference, and the row's type must say so. Any other column just overflows.
 */
const PACKED: { [Name in keyof Tables]?: { owner: keyof Tables[Name] & string; content?: Record<string, Content> } } = {
  logs: { owner: "id" },
  sessions: { owner: "id" },
  setups: { owner: "session_id", content: { script: { entries: true } } },
  turns: { owner: "session_id", content: { prompt: true, reply: true, output: true } },
  images: { owner: "session_id", content: { data: true } },
  messages: { owner: "session_id", content: { parts: { text: true } } },
  pending_messages: { owner: "session_id" },
  calls: { owner: "session_id", content: { arguments: true, edited_arguments: true, checked_arguments: true } },
  requests: { owner: "session_id", content: REQUEST_CONTENT },
  grants: { owner: "session_id" },
  outbox: { owner: "id" },
  people: { owner: "id" },
  tokens: { owner: "id" },
  policies: { owner: "hash" },
};

type Columns = Record<string, unknown>;

/** Rows, or parts of rows with their owner's column, as they are stored. Their blobs are written by then. */
export async function packRows<Row extends object>(db: Db, table: keyof Tables, rows: Row[]): Promise<Row[]> {
  const columns = jsonColumnsOf(table);
  if (columns.size === 0) return rows;
  const packing = PACKED[table];
  const blobs = BlobWriter.of(db);
  const encode = (row: Columns, name: string): string => {
    if (!packing) return JSON.stringify(row[name]);
    const owner = row[packing.owner];
    if (typeof owner !== "string") throw new Error(`A write of ${table}.${name} must name its ${packing.owner}.`);
    return blobs.pack(owner, row[name], packing.content?.[name], ROW_JSON_BYTES / columns.size);
  };
  const packed = rows.map((row) => {
    const stored = { ...row } as Columns;
    for (const name of columns) {
      if (stored[name] !== undefined && stored[name] !== null) stored[name] = encode(stored, name);
    }
    return stored as Row;
  });
  await blobs.write();
  return packed;
}
