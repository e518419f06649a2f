import assert from "node:assert/strict";
import { join } from "node:path";
import Libsql from "libsql";
import { addMember } from "../support/members.ts";
import { startServer } from "../support/server.ts";
import { countStatements, recordStatements } from "../support/statements.ts";

Deno.test("a hold takes 14 statements at most, and a turn 45 in five commits", async () => {
  const counts = await countStatements();
  for (const [name, most, mostCommits] of [["a hold", 14, 2], ["a turn", 45, 5]]) {
    const { statements, commits } = counts[name];
    assert.ok(statements.length > 0 && statements.length <= most, `${name}:\n${statements.join("\n")}`);
    assert.ok(commits <= mostCommits, `${name} took ${commits} commits`);
  }
});

Deno.test("a member's inbox is read without a walk through everybody's pending requests", async () => {
  using recorded = recordStatements();
  await using server = await startServer();
  const { name, client } = await addMember(server);
  for (const title of ["A?", "B?", "C?"]) await server.http("POST", "/v1/inbox", { title, to: [name] });
  recorded.run.length = 0;
  assert.deepEqual((await client.inbox()).items.map(({ may_allow }) => may_allow), [true, true, true]);
  const reads = recorded.run.filter((sql) => sql.includes('"requests"'));
  using resources = new DisposableStack();
  const db = resources.adopt(new Libsql(join(server.home, "holdpoint.db")), (it) => it.close());
  const steps = reads.flatMap((sql) => db.prepare(`explain query plan ${sql}`).all([])).map(({ detail }) => detail);
  assert.ok(steps.some((step) => step.startsWith("SEARCH requests")));
  assert.deepEqual(steps.filter((step) => /^SCAN requests|requests_by_status/.test(step)), []);
});
