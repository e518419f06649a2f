import assert from "node:assert/strict";
import { join } from "node:path";
import { sql } from "kysely";
import { loadSettings, parseConfig } from "../../../src/config/settings.ts";
import { policyOf } from "../../../src/config/policy.ts";
import { checkPolicy } from "../../../src/server/check-policy.ts";
import { writeFiles } from "../../support/files.ts";
import { startPostgres, testOnPostgres } from "../../support/postgres.ts";
import { ALLOW, call, calls, say } from "../../support/script.ts";
import { holdpoint, startServer } from "../../support/server.ts";
import { openStore } from "../../support/store.ts";

const DENY = { decision: "deny" } as const;
const cli = (server, ...args: string[]) => holdpoint(["policy", ...args], server.env, server.workspace);
const refund = (amount: number, more = {}) => ({ tool: "refund", arguments: { amount }, ...more });
const command = (line: string) => ({ detail: { command: line } });
const databaseOf = (server) => `file:${join(server.home, "holdpoint.db")}`;

async function answered(server, request: object, answer: object = ALLOW) {
  const { id } = await server.client.file({ title: "May I?", ...request });
  await server.client.resolve(id, answer);
  return id;
}

async function replay(server, toml: string) {
  writeFiles(server.workspace, { "new.toml": toml });
  const { code, stdout, stderr } = await cli(server, "replay", "new.toml", "--json");
  assert.equal(stderr, "");
  return { code, ...JSON.parse(stdout) };
}

const CONFIG = `approvers = ["ana"]
[rules]
allow = [{ match = "refund", when = "args.amount <= 50" }]
deny = [{ match = 'run_shell(rm "a\\b" *)', reason = "Nein \\u202e é" }]
[[approvals]]
match = ["run_shell(git push*)"]
to = ["finance"]
quorum = 2
`;

Deno.test("policy show prints a config.toml with the same policy, also from the database alone [long]", async () => {
  await using server = await startServer({ config: CONFIG, kills: 1 });
  const { stdout } = await cli(server, "show");
  assert.deepEqual(policyOf(await parseConfig("shown", stdout)), policyOf(await server.client.policy()));
  await server.stop();
  Deno.removeSync(join(server.home, "config.toml"));
  const stored = await cli(server, "show");
  assert.equal(stored.stdout.replace(/.*/, ""), stdout.replace(/.*/, ""));
});

Deno.test("policy check says what would happen, and what it cannot know", async () => {
  await using server = await startServer({ config: CONFIG });
  const check = async (...args: string[]) => (await cli(server, "check", ...args)).stdout;
  assert.match(
    await check("run_shell", "--command", "sudo git push"),
    /^ask: 2 of finance.*\nRule: run_shell\(git push/,
  );
  assert.match(await check("refund", "--arguments", '{"amount":5}'), /^allow/);
  assert.match(await check("refund", "--arguments", '{"amount":5}', "--origin", "outside"), /^ask.*outside = true/s);
  assert.match(await check("write_file", "--path", "a.txt"), /no rule decides.*mode/s);
  assert.equal((await cli(server, "check", "refund", "--arguments", "[1]")).code, 2);
});

Deno.test("policy check says that an allow rule does not pass a script only where that is so", async () => {
  await using server = await startServer({ config: '[rules]\nallow = ["inner", { match = "any", outside = true }]' });
  assert.match((await cli(server, "check", "inner")).stdout, /^allow.*a script that asks/s);
  assert.doesNotMatch((await cli(server, "check", "any")).stdout, /script/);
});

for (const [database, test] of [["a file", Deno.test], ["PostgreSQL", testOnPostgres]] as const) {
  test(`policy replay names each denied call that a file would let through, once (${database})`, async () => {
    await using postgres = database === "PostgreSQL" ? await startPostgres() : null;
    await using server = await startServer(postgres ? { args: ["--db", postgres.url()] } : {});
    await answered(server, refund(10));
    const takenBack = await answered(server, refund(20));
    await server.client.resolve(takenBack, DENY);
    await answered(server, refund(900), DENY);
    await answered(server, refund(5, { arguments: { amount: 5, note: "x".repeat(5000) } }), DENY);
    await answered(server, { detail: { diff: `--- a/prices/a\n+++ b/prices/a\n${"+x\n".repeat(50_000)}` } });
    await server.client.deleteSession((await server.client.request(takenBack)).session_id);
    const result = await replay(
      server,
      `[rules]
      allow = [{ match = "refund", when = "args.amount <= 50 && caller.token == 'admin'", outside = true }]
      deny = ["write_file(prices/)"]`,
    );
    assert.partialDeepStrictEqual(result, {
      code: 1,
      calls: 5,
      unchanged: 1,
      changed: [{ from: "ask", to: "allow", count: 2 }, { from: "ask", to: "deny", count: 1 }],
      unjudged: [{ tool: "refund", count: 1, denied: 1, reason: "the arguments were too long to keep" }],
    });
    assert.deepEqual(result.let_through.map(({ entry }) => entry.request_id), [takenBack]);
    assert.partialDeepStrictEqual(await replay(server, ""), { code: 0, unchanged: 5 });
  });
}

Deno.test("policy replay sees that without its ask rule a session's mode would run a denied call", async () => {
  const config = '[rules]\nask = ["write_file(a.txt)"]\ndeny = ["write_file(b.txt)"]';
  await using server = await startServer({ config });
  const writes = ["a.txt", "b.txt", "c.txt"].map((path) => call("write_file", { path, content: "x".repeat(5000) }));
  const session = await server.session([calls(...writes), say("done")], { approval_mode: "bypass-approvals" });
  const turn = await server.client.prompt(session.id, { prompt: "go" }, { wait: 60 });
  await server.client.resolve(turn.open_requests[0].id, DENY);
  assert.partialDeepStrictEqual(await replay(server, config), { code: 0, calls: 3, unchanged: 3 });
  assert.partialDeepStrictEqual(await replay(server, ""), { code: 1, let_through: [{ by: "mode bypass-approvals" }] });
});

Deno.test("policy replay judges an old entry only by the rules that it has enough for", async () => {
  await using server = await startServer();
  await answered(server, refund(10), DENY);
  await using store = await openStore(databaseOf(server));
  await store.write((db) => sql`update audit set "call" = null, policy = null`.execute(db));
  const allowing = (more: string) => replay(server, `[rules]\nallow = [{ match = "refund"${more} }]`);
  assert.partialDeepStrictEqual(await allowing(", outside = true"), { code: 1 });
  for (const more of ["", `, outside = true, when = "caller.token == 'ci'"`]) {
    assert.partialDeepStrictEqual(await allowing(more), { code: 0, unjudged: [{ denied: 1 }] });
  }
});

Deno.test("a bad policy to replay is refused, with its line if it is a file", async () => {
  await using server = await startServer({
    files: { "bad.toml": '\ufeff[rules]\r\nallow = ["refund(amount<5)"]\r\n' },
  });
  const { code, stderr } = await cli(server, "replay", "bad.toml");
  assert.equal(code, 2);
  assert.match(stderr, /bad\.toml, line 2/);
  const policy = { rules: { allow: ["("], ask: [], deny: [] }, approvals: [], approvers: [] };
  await assert.rejects(server.client.replayPolicy({ policy }), { status: 422 });
});

Deno.test("policy suggest gives narrow rules, and none for what was denied, edited or singled out", async () => {
  await using server = await startServer({ config: '[rules]\nask = ["run_shell(make deploy)"]' });
  for (let at = 1; at <= 5; at++) {
    const lines = [`npm test a${at}`, "git push origin", `git push fork${at}`, "make deploy"];
    const files = [`src/a${at}.ts`, `.git/hooks/h${at}`].map((path) => ({ detail: { cwd: "/app", path } }));
    const asked = [...lines.map(command), ...files, refund(at * 10), refund(at, { tool: "credit" }), { tool: "wipe" }];
    await Promise.all(asked.map((request) => answered(server, request)));
  }
  await answered(server, command("git push --force"), DENY);
  await answered(server, refund(900), DENY);
  await answered(server, refund(3, { tool: "credit" }), { ...ALLOW, arguments: { amount: 0 } });
  const { stdout } = await cli(server, "suggest");
  assert.deepEqual(
    new Set((await parseConfig("suggested", stdout)).rules.allow),
    new Set([
      { match: "run_shell(npm test *)", outside: true },
      { match: "run_shell(git push origin)", outside: true },
      { match: "write_file(/app/src/)", outside: true },
      { match: "refund", when: "args.amount >= 10 && args.amount <= 50", outside: true },
    ]),
  );
});

Deno.test("doctor says when the file is not in force or live servers differ, and forgets one that has died [long]", async () => {
  await using server = await startServer({ config: CONFIG });
  const check = async () => (await checkPolicy(await loadSettings(server.home, {}), databaseOf(server)))[0];
  assert.equal((await check()).ok, true);
  writeFiles(server.home, { "config.toml": 'approvers = ["bo"]' });
  assert.match((await check()).detail, /is not the policy in force/);
  assert.match((await cli(server, "reload")).stdout, /is in force/);
  assert.equal((await check()).ok, true);
  await using other = await startServer({ config: CONFIG, kills: 1, args: ["--db", databaseOf(server)] });
  assert.match((await check()).detail, /servers of this database differ/);
  await other.stop("SIGKILL");
  assert.equal((await check()).ok, true);
});

Deno.test("audit --csv has the rule and the policy of each entry", async () => {
  await using server = await startServer({ config: '[rules]\ndeny = ["refund"]' });
  await server.client.file({ title: "May I?", ...refund(1) });
  const { stdout } = await holdpoint(["audit", "--csv", "--type", "request_closed"], server.env);
  const ends = stdout.trimEnd().split("\n").map((row) => row.split(",").slice(-4, -2));
  assert.deepEqual(ends, [["rule", "policy"], ["refund", (await server.client.policy()).hash]]);
});
