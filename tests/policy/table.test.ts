/** Every producer of calls against every kind of rule, through a real server. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { allPages } from "../../src/client/mod.ts";
import { PRODUCERS } from "../calls/producers.ts";
import { mcpClient } from "../gateway/client.ts";
import { upstream } from "../gateway/upstream.ts";
import { addMember } from "../support/members.ts";
import { call, calls, say } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { until } from "../support/wait.ts";

const CONFIG = `sandbox = "off"
[rules]
allow = [
  { match = "refund_order", when = "args.amount <= 50", outside = true },
  { match = "mcp__shop__refund_order", when = "args.amount <= 50" },
  { match = "run_shell(true)", outside = true },
  "inside_only",
]
ask = ["run_shell(echo asks*)", { match = "refund_order", when = "has(args.gift)", reason = "Gifts are checked." }]
deny = [
  { match = "refund_order", when = "has(args.amount) && args.amount > 10000", reason = "Use the bank." },
  "run_shell(echo never*)",
  "write_file(*.pem)",
]
[[approvals]]
match = ["Refund-Order"]
when = "args.amount > 1000"
to = ["finance"]
quorum = 2
[[approvals]]
match = ["Bash(git push*)", "write_file(prices/)"]
to = ["finance"]
quorum = 2
[[approvals]]
match = ["rotate_keys"]
to = ["finance"]
`;

const sharedShop = shared(upstream);
const sharedServer = shared(async () => {
  const config = `${CONFIG}[gateway]\nhold_seconds = 0.01\n${(await sharedShop()).config()}`;
  const server = await startServer({ config, files: { "prices/list": "" } });
  await addMember(server, ["finance"]);
  return server;
});

const tool = (name, args = {}) => ({ tool: name, arguments: args });
const refund = (args, name = "refund_order") => tool(name, args);
const command = (line) => tool("run_shell", { command: line });
const write = (path) => tool("write_file", { path, content: "x" });

const passes = (rule) => ({ decision: "allow", rule });
const asks = (rule = null, to = [], quorum = 1) => ({ decision: "ask", rule, to, quorum });
const refused = (rule) => ({ decision: "deny", rule });
const LARGE = asks("Refund-Order when args.amount > 1000", ["finance"], 2);
const PUSH = asks("Bash(git push*)", ["finance"], 2);

/** `narrow` marks what only a caller with the tool's exact name may get. Any other spelling of that act asks. */
const ROWS = {
  "no rule": [tool("unnamed"), asks()],
  "no rule for a command": [command("ls"), asks()],
  "an allow rule with a condition": [refund({ amount: 20 }), passes("refund_order when args.amount <= 50"), "narrow"],
  "an allow rule with a pattern": [command("true"), passes("run_shell(true)"), "narrow"],
  "an allow rule for a part of the line": [command("true; ls"), asks()],
  "an allow rule whose condition fails": [refund({ amount: 500 }), asks()],
  "an ask rule with a pattern": [command("echo asks"), asks("run_shell(echo asks*)")],
  "an ask rule beside an allow rule": [refund({ amount: 20, gift: true }), asks("refund_order when has(args.gift)")],
  "a deny rule with a condition": [
    refund({ amount: 50_000 }),
    refused("refund_order when has(args.amount) && args.amount > 10000"),
  ],
  "a deny rule for a command": [command("ls && echo never"), refused("run_shell(echo never*)")],
  "a deny rule for a file": [write("keys/a.pem"), refused("write_file(*.pem)")],
  "an entry with a condition, in another case": [refund({ amount: 5000 }), LARGE],
  "an entry whose argument is missing": [refund({}), LARGE],
  "an entry by name": [tool("rotate_keys"), asks("rotate_keys", ["finance"])],
  "an entry for a command": [command("git push origin main"), PUSH],
  "an entry for a command behind a wrapper": [command("flock /tmp/l git push"), PUSH],
  "an entry for a command in a here-document": [command("bash <<EOF\ngit push\nEOF"), PUSH],
  "an entry for a folder": [write("prices/list"), asks("write_file(prices/)", ["finance"], 2)],
};

const isOurs = ({ tool }) => tool === "run_shell" || tool === "write_file";

function outcomeOf({ status, answer, rule, to, quorum }) {
  return status === "pending" ? asks(rule, to, quorum) : { decision: answer.decision, rule };
}

async function byGateway(server, act) {
  (await sharedShop()).tools = [{ name: act.tool, inputSchema: { type: "object" } }];
  await using mcp = await mcpClient(server, { path: "/mcp/shop" });
  await mcp.call(act.tool, act.arguments);
  const pending = await allPages((page) => server.client.inbox(page));
  const request = pending.find(({ requested_by }) => requested_by?.id === mcp.id);
  if (request) return outcomeOf(request);
  const entries = await allPages((page) => server.client.audit(page));
  const { decision, rule } = entries.findLast(({ type }) => type.startsWith("call_"));
  return { decision, rule: rule.replace("mcp__shop__", "") };
}

async function byTurn(server, act, settings = {}) {
  const session = await server.session([calls(call(act.tool, act.arguments)), say("done")], settings);
  await session.send();
  return await until("the call is judged", async () => {
    const [request] = (await server.client.inbox({ session_id: session.id })).items;
    if (request) return outcomeOf(request);
    const entries = await allPages((page) => server.client.audit({ ...page, session_id: session.id }));
    const { decision, rule } = entries.find(({ type }) => type.startsWith("call_")) ?? {};
    return decision && { decision, rule };
  });
}

const byWorker = (server, act) =>
  byTurn(server, act, {
    builtin_tools: [],
    tools: [{ name: act.tool, description: "A tool.", parameters: { type: "object" } }],
  });
const byAsker = async (server, asked) => outcomeOf(await server.client.file({ title: "Go?", ...asked }));

const diffOf = (path) => `--- a/${path}\n+++ b/${path}\n@@ -0,0 +1 @@\n+x\n`;
const HOOK = { metadata: { cwd: "/home/dev/shop" } };

/** For each producer, the ways in which it can bring an act. `exact` ones keep the name that an allow rule knows. */
const WAYS = {
  "our agent": (act) => isOurs(act) ? [{ exact: true, bring: (server) => byTurn(server, act) }] : [],
  "a worker": (act) => {
    const names = { run_shell: ["shell"], write_file: ["Write"] }[act.tool] ?? [act.tool, act.tool.toUpperCase()];
    return names.map((tool) => ({ exact: tool === act.tool, bring: (server) => byWorker(server, { ...act, tool }) }));
  },
  "an MCP client": (act) => {
    const names = { run_shell: ["run_shell", "bash"], write_file: ["write_file"] }[act.tool] ??
      [act.tool, act.tool.toUpperCase()];
    const isNamed = (tool) => tool === "refund_order";
    return names.map((tool) => ({ exact: isNamed(tool), bring: (server) => byGateway(server, { ...act, tool }) }));
  },
  "an outside asker": (act) => {
    const { command, path } = act.arguments;
    const exact = [
      act,
      ...command ? [{ detail: { command } }, tool("Bash", { command })] : [],
      ...path ? [{ detail: { path } }, { detail: { diff: diffOf(path) } }] : [],
      ...path ? [{ ...tool("Write", { file_path: `/home/dev/shop/${path}` }), ...HOOK }] : [],
      ...path ? [{ ...tool("apply_patch", { command: `*** Begin Patch\n*** Update File: ${path}\n` }), ...HOOK }] : [],
    ];
    const names = [`${act.tool} `, act.tool.replace(/\b\w|_\w/g, (it) => it.toUpperCase()), `shop.${act.tool}`];
    const loose = [
      ...names.map((tool) => ({ ...act, tool })),
      ...command ? [{ tool: "job", detail: { command } }] : [],
    ];
    return [...exact, ...loose].map((asked) => ({
      asked,
      exact: exact.includes(asked),
      bring: (it) => byAsker(it, asked),
    }));
  },
};

for (const { name } of PRODUCERS) {
  for (const [kind, [act, expected, isNarrow]] of Object.entries(ROWS)) {
    const ways = WAYS[name](act);
    if (ways.length === 0) continue;
    Deno.test(`the policy meets ${name} with ${kind}`, async () => {
      const server = await sharedServer();
      for (const { bring, exact, asked } of ways) {
        assert.deepEqual(await bring(server), isNarrow && !exact ? asks() : expected, JSON.stringify(asked));
      }
    });
  }
}

Deno.test("a folder's entry holds in a session whose workspace is that folder", async () => {
  const server = await sharedServer();
  const settings = { workspace: join(server.workspace, "prices"), approval_mode: "bypass-approvals" };
  assert.deepEqual(await byTurn(server, write("list"), settings), asks("write_file(prices/)", ["finance"], 2));
});

Deno.test("an allow rule lets an outside request through only if it says so, and none that names its approvers", async () => {
  const server = await sharedServer();
  assert.deepEqual(await byWorker(server, tool("inside_only")), passes("inside_only"));
  assert.deepEqual(await byAsker(server, tool("inside_only")), asks());
  assert.deepEqual(await byAsker(server, { ...refund({ amount: 20 }), to: ["finance"] }), asks(null, ["finance"]));
  const question = { kind: "question", questions: [{ question: "Why?" }] };
  assert.deepEqual(await byAsker(server, { ...refund({ amount: 20 }), ...question }), asks());
});

Deno.test("of an asker's quorum and an entry's, the larger holds", async () => {
  const server = await sharedServer();
  const asked = { to: ["somebody"], quorum: 2 };
  assert.deepEqual(await byAsker(server, { ...tool("rotate_keys"), ...asked }), asks("rotate_keys", ["finance"], 2));
  assert.deepEqual(await byAsker(server, { ...refund({ amount: 5000 }), ...asked, quorum: 1 }), LARGE);
});

Deno.test("a tool's name does not take its command to fewer people, or past a deny rule", async () => {
  const server = await sharedServer();
  const push = { detail: { command: "git push" } };
  assert.deepEqual(await byAsker(server, { ...tool("rotate_keys"), ...push }), PUSH);
  assert.deepEqual(await byAsker(server, { ...refund({ amount: 20 }), ...push }), PUSH);
  const never = { ...refund({ amount: 20 }), detail: { command: "echo never" } };
  assert.deepEqual(await byAsker(server, never), refused("run_shell(echo never*)"));
});

Deno.test("an argument of the wrong kind is refused or asked about, and the request says why", async () => {
  const { client } = await sharedServer();
  const { answer } = await client.file({ title: "Go?", ...refund({ amount: "40" }) });
  assert.match(answer.reason, /cannot be worked out, so it holds: > was given text and a number\. Use the bank\.$/);
  assert.match((await client.file({ title: "Go?", ...refund({}) })).reason, /cannot be worked out: amount is missing/);
});

Deno.test("a request that a rule decides is audited, tells nobody that it is open, and is claimed once", async () => {
  const server = await sharedServer();
  const { status, json: request } = await server.http("POST", "/v1/inbox", { title: "Go?", ...refund({ amount: 20 }) });
  assert.equal(status, 201);
  assert.partialDeepStrictEqual(request, {
    status: "resolved",
    answer: { decision: "allow" },
    resolved_by: { kind: "rule" },
  });
  const { items: events } = await server.client.events(request.session_id);
  assert.deepEqual(events.map(({ type }) => type), ["request_closed"]);
  const claim = async (claimant) => (await server.http("POST", `/v1/inbox/${request.id}/claim`, { claimant })).status;
  assert.deepEqual([await claim("a"), await claim("b")], [200, 409]);
  const { hash } = (await server.http("GET", "/v1/policy")).json;
  const { items } = await server.client.audit({ session_id: request.session_id, type: "request_closed" });
  assert.partialDeepStrictEqual(items, [{ decision: "allow", rule: request.rule, policy: hash }]);
});

Deno.test("an edit is judged with its arguments", async () => {
  const server = await sharedServer();
  const edit = async (asked, edited) => {
    const { id } = await server.client.file({ title: "Go?", ...asked });
    const { status, json } = await server.http("POST", `/v1/inbox/${id}/resolve`, {
      decision: "allow",
      arguments: edited,
    });
    return `${status} ${json.detail?.match?.(/finance|bank/) ?? ""}`.trim();
  };
  const asked = refund({ amount: 500 });
  assert.equal(await edit(asked, { amount: 400 }), "200");
  assert.equal(await edit(asked, { amount: 5000 }), "422 finance");
  assert.equal(await edit(asked, {}), "422 finance");
  assert.equal(await edit(asked, { amount: 50_000 }), "422 bank");
  assert.equal(
    await edit({ ...tool("Bash", { command: "ls" }), detail: { command: "ls" } }, { command: "git push" }),
    "422 finance",
  );
});

Deno.test("whoever a request is on behalf of cannot allow it", async () => {
  const server = await sharedServer();
  const [fay, gil] = [await addMember(server, ["finance"]), await addMember(server, ["finance"], "admin")];
  const routed = await server.client.file({ title: "Go?", tool: "rotate_keys", on_behalf_of: fay.name.toUpperCase() });
  assert.equal((await fay.resolve(routed.id, { decision: "allow" })).json.code, "not_an_approver");
  assert.equal((await gil.resolve(routed.id, { decision: "allow" })).status, 200);
  const plain = await server.client.file({ title: "Go?", on_behalf_of: gil.name });
  assert.equal((await gil.resolve(plain.id, { decision: "allow" })).json.code, "not_an_approver");
});
