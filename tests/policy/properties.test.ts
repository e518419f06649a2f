import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseConfig } from "../../src/config/settings.ts";
import { decide } from "../../src/policy/decide.ts";
import { outsideAct } from "../../src/policy/outside.ts";
import { readCommandLine } from "../../src/support/commands/command-line.ts";
import { loadConditions } from "../../src/support/conditions/mod.ts";
import { situationOf } from "../support/policy.ts";

const SEEDED = { seed: 26, numRuns: 400 };

const WHENS = ["args.amount > 1000", "args.amount <= 1000", "args.amount == 5000", "args.amount in [20, 500]"];
const MATCHES = [
  "refund_order",
  "refund_*",
  "*",
  "run_shell",
  "run_shell(git push*)",
  "Bash(git *)",
  "write_file(prices/)",
];

const rule = fc.constantFrom(...MATCHES).chain((match) =>
  fc.record({
    match: fc.constant(match),
    when: match.startsWith("refund") ? fc.constantFrom(undefined, ...WHENS) : fc.constant(undefined),
  })
);
const rules = (most) => fc.array(rule, { maxLength: most });
const policies = fc.record({
  allow: rules(3).map((list) => list.map((it) => ({ ...it, outside: true }))),
  ask: rules(1),
  deny: rules(1),
  approvals: fc.array(fc.tuple(rule, fc.integer({ min: 1, max: 3 })), { maxLength: 3 })
    .map((list) => list.map(([it, quorum]) => ({ ...it, to: "finance", quorum }))),
}).map(({ approvals, ...lists }) => situationOf(lists, { approvals }));

/** How many yeses it takes. An entry's are worth more than anybody's. */
function strictness(verdict) {
  if (verdict.kind !== "ask") return verdict.kind === "run" ? 0 : Infinity;
  return verdict.ask.required?.quorum ?? 0.5;
}

const SESSION = {
  mode: "ask",
  grants: [],
  folders: { scratch: "/s", output: "/o" },
  closedPaths: [],
  credentialPaths: [],
  programPaths: [],
};
const byAgent = (act, situation) => strictness(decide(act, { ...situation, ...SESSION }));
const ownTool = (args) => ({
  tool: "refund_order",
  args,
  intent: { effect: "connector", service: "workers", title: "" },
});

async function fromOutside(asked, situation, askedQuorum = undefined) {
  const caller = { ...situation.caller, origin: "outside" };
  return strictness(decide(await outsideAct(asked), { ...situation, caller, askedQuorum }));
}

const check = async (...given) => (await loadConditions(), await fc.assert(fc.asyncProperty(...given), SEEDED));

const spelling = fc.tuple(
  fc.constantFrom("", "shop.", "mcp__shop__", "shop/", "a:b:", " "),
  fc.constantFrom("refund", "Refund", "REFUND", "ｒｅｆｕｎｄ"),
  fc.constantFrom("_", "-", " ", "_ "),
  fc.constantFrom("order", "Order", "ORDER", "order ", "order\n"),
).map((pieces) => pieces.join(""));
const amounts = fc.constantFrom(20, 500, 5000);

Deno.test("a tool gets a verdict at least as strict however its name is spelt, and whoever brings it", () =>
  check(policies, spelling, amounts, fc.constantFrom(undefined, 1, 2), async (situation, tool, amount, quorum) => {
    const plain = byAgent(ownTool({ amount }), situation);
    const spelt = await fromOutside({ tool, arguments: { amount } }, situation, quorum);
    assert.ok(spelt >= plain, `${spelt} < ${plain}`);
  }));

const wrapped = fc.array(
  fc.constantFrom(
    (line) => `sudo ${line}`,
    (line) => `flock /tmp/l sh -c '${line.replaceAll("'", "'\\''")}'`,
    (line) => `cd . && ${line}`,
    (line) => `echo $(${line})`,
    (line) => `${line} 2>&1`,
  ),
  { maxLength: 3 },
).map((wraps) => wraps.reduce((line, wrap) => wrap(line), "git push"));
const bringers = fc.constantFrom(
  (command) => ({ detail: { command } }),
  (command) => ({ tool: "Bash", arguments: { command } }),
  (command) => ({ tool: "mcp__box__run_shell", arguments: { command } }),
  (command) => ({ tool: "deploy", detail: { command } }),
);

Deno.test("a command that the policy restricts is restricted as much in any wrapping, and whoever brings it", () =>
  check(policies, wrapped, bringers, async (situation, command, bring) => {
    const intent = { effect: "command", command: "git push", cwd: "/w", line: readCommandLine("git push") };
    const { policy } = situation;
    const unallowed = { ...situation, policy: { ...policy, rules: { ...policy.rules, allow: [] } } };
    const act = { tool: "run_shell", args: { command: "git push" }, intent };
    const plain = byAgent(act, unallowed);
    const isRestricted = plain > 0.5 ||
      byAgent(act, { ...unallowed, policy: { ...policy, rules: { ...policy.rules, allow: ["*"] } } }) > 0;
    assert.ok(await fromOutside(bring(command), isRestricted ? situation : unallowed) >= plain);
  }));

Deno.test("a missing argument, or one of the wrong kind, takes as many yeses as any value would", () => {
  const wrong = fc.constantFrom({}, { amount: "20" }, { amount: null }, { amount: [20] }, { amount: true }, {
    Amount: 20,
  }, {
    amount: { $typeName: "google.protobuf.DoubleValue", value: 20 },
  });
  return check(policies, wrong, amounts, async (situation, args, amount) => {
    const needed = byAgent(ownTool({ amount }), situation);
    assert.ok(byAgent(ownTool(args), situation) >= needed);
    assert.ok(await fromOutside({ tool: "refund_order", arguments: args }, situation) >= needed);
  });
});

Deno.test("a name does not spread to other tools", async () => {
  const denies = async (match, tool) => await fromOutside({ tool }, situationOf({ deny: [match] })) === Infinity;
  const others = [["refund", "get_refund"], ["refund", "refund_status"], ["mcp__git__*", "mcp__github__push"], [
    "mcp__db__query",
    "mcp__wiki__query",
  ], ["read_file(.env)", "mcp__notes__read"]];
  for (const [match, tool] of others) assert.equal(await denies(match, tool), false, `${match} ${tool}`);
  assert.equal(await denies("mcp__db__query", "db__query"), true);
});

Deno.test("a rule for a file holds however another tool names that file", async () => {
  const situation = situationOf({ deny: ["write_file(**/*.pem)", "read_file(.env*)"] });
  const asked = [
    { detail: { path: "a.pem" } },
    { detail: { diff: "--- a/link\n+++ b/link\n", paths: ["/keys/a.pem"] } },
    { tool: "mcp__files__move_file", arguments: { source: "/w/a", destination: "/w/a.pem" } },
    { tool: "Grep", arguments: { pattern: "KEY", path: "/w", glob: ".env*" } },
  ];
  for (const each of asked) assert.equal(await fromOutside(each, situation), Infinity, JSON.stringify(each));
});

Deno.test("a pattern holds only for the outside commands that fit it", async () => {
  const situation = situationOf({}, { approvals: [{ match: "Bash(terraform apply*)", to: "ops", quorum: 2 }] });
  const yeses = (args) => fromOutside({ tool: "Bash", arguments: args }, situation);
  assert.deepEqual([await yeses({ command: "ls" }), await yeses({ command: "terraform apply" }), await yeses({})], [
    0.5,
    2,
    2,
  ]);
});

Deno.test("a diff whose files belong to different approvers is refused, and a catch-all entry is no rival", async () => {
  const approvals = [{ match: "write_file(docs/)", to: "writers" }, { match: "*", to: "ops" }];
  const diff = (...paths) => ({ detail: { diff: paths.map((it) => `--- a/${it}\n+++ b/${it}\n`).join("") } });
  assert.equal(await fromOutside(diff("docs/a", "docs/b"), situationOf({}, { approvals })), 1);
  assert.equal(await fromOutside(diff("docs/a", "src/b"), situationOf({}, { approvals })), Infinity);
});

Deno.test("no allow rule lets an outside request write a protected file, or leave its folder", async () => {
  const situation = situationOf({ allow: [{ match: "write_file(src/*)", outside: true }] });
  const yeses = (path) => fromOutside({ detail: { path, cwd: "/w" } }, situation);
  assert.deepEqual([await yeses("src/a"), await yeses("src/AGENTS.md"), await yeses("src/../a")], [0, 0.5, 0.5]);
});

Deno.test("a condition that would cost too much goes the strict way, quickly", async () => {
  await loadConditions();
  const situation = situationOf({ deny: [{ match: "t", when: "args.l.all(a, args.l.all(b, a != -b)) == false" }] });
  const args = { l: Array.from({ length: 20_000 }, (_, at) => at + 1) };
  assert.match(decide(await outsideAct({ tool: "t", arguments: args }), situation).reason, /more work than the limit/);
});

Deno.test("a bad rule or condition is named with its line and what to write", async () => {
  const inList = (item) => `[rules]\nallow = [\n  "refund",\n  { match = "refund", when = "true" },\n  ${item},\n]\n`;
  const faults = {
    [inList('"refund(amount>1000)"')]: /line 5: .*Write \{ match = "refund", when = "args.amount > 1000" \}/,
    [inList('{ match = "refund", when = "amount > 5" }')]: /line 5: rules.allow\[2\].when .*Write args.amount/,
    [inList('{ match = "refund", when = "args.a = 5" }')]: /line 5: .*Compare with ==/,
    [inList('{ match = "refund", when = "caller.group == 1" }')]: /line 5: .*Did you mean caller.groups\?$/,
    [inList('{ match = "refund", when = "args.a.matches(\'(?<=a)\')" }')]: /line 5: .*RE2/,
    [inList('{ match = "refund", wen = "true" }')]: /line 5: .*Did you mean when\?/,
    [inList('{ when = "true" }')]: /line 5: .*match is required/,
    '[[approvals]]\nto = "a"\nmatch = ["mcp__db__query(DROP*)"]': /line 3: .*when = "args.NAME.startsWith\('DROP'\)"/,
    '[[approvals]]\nto = "a"\nmatch = "a"\n\nwhen = "args.a and args.b"': /line 5: approvals\[0\].when .*Write &&/,
  };
  for (const [text, message] of Object.entries(faults)) await assert.rejects(parseConfig("config.toml", text), message);
});
