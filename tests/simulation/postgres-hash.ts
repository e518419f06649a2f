/** The simulation commits as on PostgreSQL, but into SQLite, which has no SHA-256. This does that part for it. */
import type { Connection, Statement } from "../../src/store/drivers/driver.ts";
import { sha256 } from "../../src/support/ids.ts";

const HASH = /encode\(sha256\(convert_to\((.*), 'UTF8'\)\), 'hex'\)/;
const TIME = /to_char\(.*?"Z"'\)/;

export async function sendHashing(connection: Connection, statement: Statement) {
  if (!HASH.test(statement.sql)) return await connection.send(statement);
  const sql = statement.sql.replace(HASH, "$1")
    .replace(TIME, "strftime('%Y-%m-%dT%H:%M:%fZ', audit_at / 1000.0, 'unixepoch')");
  const [row] = await connection.query({ ...statement, sql: `${sql} returning seq, hash` });
  const { seq, hash: text } = row as { seq: number; hash: string };
  await connection.send({ sql: "update audit set hash = ? where seq = ?", parameters: [sha256(text), seq] });
}
