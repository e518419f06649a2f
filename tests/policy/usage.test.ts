import assert from "node:assert/strict";
import { addMember } from "../support/members.ts";
import { ALLOW, calls, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";

const POLICY = `[rules]
allow = ["run_shell(echo *)", "run_shell(true)", { match = "refund", outside = true }, "web_fetch(*.org)", "unused"]
ask = ["deploy", "wire"]
deny = [{ match = "refund", when = "args.amount > 100" }]

[[approvals]]
match = ["wire", "pay"]
to = ["finance"]
`;

Deno.test("usage counts each call once, for the rule that decided it, also while it is pending", async () => {
  await using server = await startServer({ config: POLICY });
  await addMember(server, ["finance"]);
  const file = (tool: string, amount = 1) => server.client.file({ title: tool, tool, arguments: { amount } });
  for (const tool of ["refund", "refund", "wire", "pay"]) await file(tool);
  await file("refund", 500);
  await server.client.resolve((await file("deploy")).id, ALLOW);
  const session = await server.session([calls(shell("echo a && true")), calls(shell("echo b")), say("done")]);
  await session.prompt();

  const { counts, total, days } = await server.client.policyUsage({ days: 7, time_zone: "Asia/Tokyo" });
  assert.deepEqual(counts, { allow: [2, 1, 2, null, 0], ask: [1, 0], deny: [1], approvals: [2] });
  assert.partialDeepStrictEqual(total, { requests: 8, needed_person: 3 });
  assert.equal(typeof total.median_answer_seconds, "number");
  assert.equal(days.length, 7);
  assert.deepEqual(days[0], { date: days[0].date, requests: 0, needed_person: 0, median_answer_seconds: null });
  const refused = await server.http("GET", "/v1/policy/usage?time_zone=Mars");
  assert.match(refused.json.detail, /time_zone: must be a time zone/);
});
