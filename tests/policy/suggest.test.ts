import assert from "node:assert/strict";
import { writeFiles } from "../support/files.ts";
import { startPostgres, testOnPostgres } from "../support/postgres.ts";
import { ALLOW, DENY } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/wait.ts";

async function answered({ client }, times: number, request: object, answer: object = ALLOW) {
  for (let n = 0; n < times; n++) {
    await client.resolve((await client.file({ title: "May I?", ...request })).id, answer);
  }
}

async function countsUnder(server, when: string) {
  writeFiles(server.home, { "config.toml": `[rules]\nask = [{ match = "tip", when = '${when}' }]` });
  await server.client.call("POST", "/v1/policy/reload");
  return (await server.client.suggestRules()).items.map(({ count }) => count);
}

Deno.test("calls that differ only in what a condition looks at are judged apart for a suggestion", async () => {
  await using server = await startServer();
  const tip = (to: string, team: string) => ({ tool: "tip", arguments: { usd: 5, to }, metadata: { team } });
  await answered(server, 1, tip("ana", "red"));
  const first = Date.now();
  await until("the clock has moved on", () => Date.now() > first + 1);
  await answered(server, 5, tip("ana", "red"));
  await answered(server, 2, tip("ben", "red"));
  await answered(server, 3, tip("ana", "blue"));
  assert.deepEqual(await countsUnder(server, `now <= timestamp("${new Date(first).toISOString()}")`), [10]);
  assert.deepEqual(await countsUnder(server, 'args.to == "ben"'), [9]);
  assert.deepEqual(await countsUnder(server, 'metadata.team == "blue"'), [8]);
});

testOnPostgres("usage and suggestions are read from PostgreSQL", async () => {
  await using postgres = await startPostgres();
  await using server = await startServer({ env: { HOLDPOINT_DB: await postgres.database() } });
  const pay = (tool: string) => ({ tool, arguments: { usd: 5 } });
  for (const tool of ["tip", "wire"]) await answered(server, 5, pay(tool));
  await answered(server, 1, pay("wire"), DENY);
  const rule = { match: "tip", when: "args.usd == 5", outside: true };
  assert.deepEqual((await server.client.suggestRules()).items, [{ rule, count: 5 }]);
  assert.partialDeepStrictEqual((await server.client.policyUsage()).total, { requests: 11, needed_person: 11 });
});
