import assert from "node:assert/strict";
import { sql } from "kysely";
import { LIMITS } from "../../src/contract/mod.ts";
import { LibsqlDatabase } from "../../src/store/drivers/libsql.ts";
import { systemClock } from "../../src/support/clock.ts";
import { tempFolder } from "../support/files.ts";

Deno.test("slow writes that arrive together are committed in several groups, each once and in order", async () => {
  using folder = tempFolder();
  let now = 0;
  const database = new LibsqlDatabase({ path: `${folder.path}/test.db` }, { ...systemClock, now: () => now });
  await database.write((db) => sql`create table numbers (n)`.execute(db));

  const committedAt = await Promise.all([0, 1, 2, 3, 4].map(async (n) => {
    await database.write(async (db) => {
      now += LIMITS.commitGroupMs / 2;
      await sql`insert into numbers values (${n})`.execute(db);
    });
    return now / LIMITS.commitGroupMs;
  }));
  const { rows } = await database.read((db) => sql`select n from numbers order by rowid`.execute(db));
  await database.close();
  assert.deepEqual(committedAt, [1, 1, 2, 2, 2.5]);
  assert.deepEqual(rows.map(({ n }) => n), [0, 1, 2, 3, 4]);
});
