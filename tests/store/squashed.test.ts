import assert from "node:assert/strict";
import { join } from "node:path";
import { statementsAfter, statementsOf } from "../../.ci/squash-migrations.ts";
import { MIGRATIONS } from "../../migrations/mod.ts";
import { dueMigrations } from "../../src/store/migrate.ts";
import { openDatabase } from "../../src/store/open.ts";
import { tempFolder } from "../support/files.ts";

Deno.test("a new file has the very tables, indexes and rows that the migrations make one by one", async () => {
  using folder = tempFolder();
  await using resources = new AsyncDisposableStack();
  const database = resources.adopt(await openDatabase(join(folder.path, "new.db")), (it) => it.close());
  assert.deepEqual(await dueMigrations(database), []);
  assert.deepEqual(await database.read(statementsOf), await statementsAfter(Object.keys(MIGRATIONS)));
});
