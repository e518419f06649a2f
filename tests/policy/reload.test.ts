import assert from "node:assert/strict";
import { join } from "node:path";
import { exists, writeFiles } from "../support/files.ts";
import { addMember } from "../support/members.ts";
import { mockSite } from "../support/outside.ts";
import { ALLOW, calls, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { until } from "../support/wait.ts";

const SMALL = '[rules]\nallow = [{ match = "refund", when = "args.amount <= 50", outside = true }]\n';
const QUORUM = '[[approvals]]\nmatch = ["refund", "run_shell(touch *)"]\nto = ["finance"]\nquorum = 2\n';
const DENY = '[rules]\ndeny = [{ match = "refund", reason = "Not today." }, "run_shell(touch *)"]\n';
const refund = (amount) => ({ title: "Refund?", tool: "refund", arguments: { amount } });

function reload(server, config) {
  writeFiles(server.home, { "config.toml": config });
  return server.http("POST", "/v1/policy/reload");
}

const policyOf = async (server) => (await server.http("GET", "/v1/policy")).json;
const shown = async (server, { id }) => (await server.http("GET", `/v1/inbox/${id}`)).json;

async function waiting(server) {
  const session = await server.session([calls(shell("touch made")), say("done")]);
  return { session, requests: [await server.client.file(refund(500)), (await session.prompt()).open_requests[0]] };
}

Deno.test("a stricter policy reroutes what is pending at once, and a looser one answers nothing", async () => {
  await using server = await startServer({ config: "" });
  const fay = await addMember(server, ["finance"]);
  const { requests } = await waiting(server);
  assert.equal((await reload(server, QUORUM)).status, 200);
  const { items } = await fay.client.inbox();
  assert.deepEqual(items.map(({ id, rule }) => [id, rule]), [[requests[0].id, "refund"], [
    requests[1].id,
    "run_shell(touch *)",
  ]]);
  await reload(server, '[rules]\nallow = [{ match = "*", outside = true }]');
  for (const request of requests) {
    assert.partialDeepStrictEqual(await shown(server, request), { status: "pending", to: ["finance"], quorum: 2 });
  }
});

Deno.test("a new deny rule refuses what is pending at once", async () => {
  await using server = await startServer({ config: "" });
  const { session, requests } = await waiting(server);
  await reload(server, DENY);
  const [outside, agent] = await Promise.all(requests.map((it) => shown(server, it)));
  assert.deepEqual(outside.answer, { decision: "deny", reason: "The deny rule refund forbids it. Not today." });
  assert.partialDeepStrictEqual(agent, { rule: "run_shell(touch *)", answer: { decision: "deny" } });
  assert.equal((await session.ended()).status, "completed");
  assert.ok(!exists(server.workspace, "made"));
});

Deno.test("a yes by a rule that has gone is asked of a person, and gate waits for them", async () => {
  await using server = await startServer({ config: SMALL });
  let checks = 0;
  const check = async () => void (++checks === 1 && await reload(server, ""));
  const result = await server.client.gate(refund(20), ({ amount }) => amount, {
    check,
    onPending: ({ id }) => server.client.resolve(id, ALLOW),
  });
  assert.partialDeepStrictEqual(result, {
    ran: true,
    value: 20,
    request: { rule: null, resolved_by: { kind: "user" } },
  });
  assert.equal(checks, 2);
});

Deno.test("an asker that makes no claim is not handed a yes that the policy has come to forbid", async () => {
  await using server = await startServer({ config: SMALL });
  const asked = { ...refund(20), key: "once" };
  assert.equal((await server.client.file(asked)).answer.decision, "allow");
  await reload(server, DENY);
  assert.equal((await server.client.file(asked)).answer.decision, "deny");
});

Deno.test("an entry's valid_seconds bounds a yes, also one that is pending or was given before it", async () => {
  const entry = '[[approvals]]\nmatch = "refund"\nto = "finance"\n';
  await using server = await startServer({ config: entry });
  const fay = await addMember(server, ["finance"]);
  const [pending, allowed] = [await server.client.file(refund(1)), await server.client.file(refund(2))];
  await fay.resolve(allowed.id, ALLOW);
  await reload(server, `${entry}valid_seconds = 0.001`);
  assert.equal((await shown(server, pending)).valid_seconds, 0.001);
  assert.equal((await server.client.file({ ...refund(3), valid_seconds: 0 })).valid_seconds, 0.001);
  assert.equal(
    (await server.http("POST", `/v1/inbox/${allowed.id}/claim`, { claimant: "a" })).json.code,
    "not_allowed",
  );
});

Deno.test("a change of approvers reaches what is pending", async () => {
  await using server = await startServer({ config: 'approvers = ["old"]' });
  const [old, fresh] = [await addMember(server, ["old"]), await addMember(server, ["new"])];
  const { id } = await server.client.file(refund(1));
  await reload(server, 'approvers = ["new"]');
  assert.equal((await old.resolve(id, ALLOW)).json.code, "not_an_approver");
  assert.equal((await fresh.resolve(id, ALLOW)).status, 200);
});

Deno.test("a bad or missing file changes nothing, and each policy is audited once", async () => {
  await using server = await startServer({ config: SMALL });
  const first = await policyOf(server);
  const bad = await reload(server, '[rules]\ndeny = ["refund(amount>1)"]');
  assert.equal(bad.status, 422);
  assert.match(bad.json.detail, /line 2/);
  Deno.removeSync(join(server.home, "config.toml"));
  assert.equal((await server.http("POST", "/v1/policy/reload")).status, 422);
  assert.deepEqual((await reload(server, `# The same.\n${SMALL}`)).json, first);
  const { json: second } = await reload(server, QUORUM);
  await server.reopen();
  const { items } = await server.client.audit({ type: "policy_changed" });
  assert.deepEqual(items.map(({ policy, actor }) => [policy, actor.name]), [[first.hash, "start"], [
    second.hash,
    "admin",
  ]]);
  assert.deepEqual(items[1].arguments.approvals, second.approvals);
});

Deno.test("a server with no config.toml does not start on a database that had a policy", async () => {
  const rules = Array.from({ length: 3000 }, (_, at) => `"run_shell(a-long-command-${at} *)"`);
  await using server = await startServer({ config: `[rules]\ndeny = [${rules}]` });
  await server.close();
  Deno.removeSync(join(server.home, "config.toml"));
  await assert.rejects(server.start(), /last policy had rules or approvers.*holdpoint policy show/);
  writeFiles(server.home, { "config.toml": "" });
  await server.start();
  await server.close();
  Deno.removeSync(join(server.home, "config.toml"));
  await server.start();
});

Deno.test("SIGHUP reloads a server, and another on the same file follows", async () => {
  await using server = await startServer({ config: "", process: true });
  await using other = await startServer({ beside: server });
  writeFiles(server.home, { "config.toml": QUORUM });
  server.process.kill("SIGHUP");
  for (const each of [server, other]) {
    await until("it has the entry", async () => (await policyOf(each)).approvals.length);
  }
  assert.equal((await server.client.audit({ type: "policy_changed" })).items.length, 1);
});

Deno.test("no webhook hears of a request that a rule decides", async () => {
  using site = mockSite();
  const config = `${SMALL}[[webhooks]]\nurl = "${site.url}"\nsecret_env = "HOOK_SECRET"`;
  await using server = await startServer({ config, env: { HOOK_SECRET: `whsec_${btoa("a".repeat(24))}` } });
  await server.client.file({ ...refund(20), thread: "one" });
  const { id } = await server.client.file({ ...refund(500), thread: "one" });
  await until("the pending one is delivered", () => site.requests.some(({ body }) => body.includes(id)));
  assert.equal(site.requests.length, 1);
});

Deno.test("a condition sees who prompted, their groups and the session's metadata, also in a search", async () => {
  const when = "!('ops' in caller.groups) && caller.origin == 'agent' && metadata.tier == 'low'";
  const config = `[rules]\ndeny = [{ match = "read_file(secret*)", when = "${when}" }]`;
  await using server = await startServer({ config, files: { "secret.txt": "needle", "plain.txt": "needle" } });
  const found = async (groups) => {
    const script = [calls({ name: "search_files", arguments: { pattern: "needle" } }), say("done")];
    const session = await (await addMember(server, groups, "admin")).start(script, { metadata: { tier: "low" } });
    await session.ended();
    return (await session.calls())[0].result.match(/\w+\.txt/g).sort();
  };
  assert.deepEqual(await found([]), ["plain.txt"]);
  assert.deepEqual(await found(["ops"]), ["plain.txt", "secret.txt"]);
});
