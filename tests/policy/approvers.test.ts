import assert from "node:assert/strict";
import { Config } from "../../src/config/schema.ts";
import { parseToml } from "../../src/config/toml.ts";
import { ApprovalMode } from "../../src/contract/mod.ts";
import { budgetAsk } from "../../src/engine/answers/budget.ts";
import { readCommandLine, TOO_COMPLEX } from "../../src/support/commands/command-line.ts";
import { decide } from "../../src/policy/decide.ts";
import { checkEntry } from "../../src/server/check-approvals.ts";
import { situationOf } from "../support/policy.ts";

const settings = {
  approvals: [
    { match: ["run_shell(git push*)", "write_file(prices/)"], to: ["leads"] },
    { match: ["refund_order", "run_shell(refund *)"], to: ["finance"], quorum: 2 },
    { match: ["refund_*"], to: ["support"] },
  ],
};
const { approvals } = Config.parse(settings);

const shell = (command: string, line = readCommandLine(command)) => ({ effect: "command", command, line, cwd: "/w" });
const own = { effect: "connector", service: "workers", title: "Use it", ungated: true };

/** The verdict for a session that has allowed itself everything that it can. */
function verdict(tool: string, intent, more = {}) {
  return decide({ tool, intent, args: {} }, {
    ...situationOf({}, settings),
    mode: "bypass-approvals",
    rules: { allow: ["*"], ask: [], deny: [] },
    grants: [{ kind: "tool", tool }, { kind: "command", command: intent.command }],
    folders: { scratch: "/s", output: "/o" },
    closedPaths: [],
    credentialPaths: [],
    programPaths: [],
    ...more,
  });
}

const askedOf = (tool: string, intent) => verdict(tool, intent).ask?.required?.to;

Deno.test("no mode, allow rule, grant or reviewer comes before an entry, and it offers no grant", () => {
  const made = { run_shell: shell("git push"), edit_file: { effect: "write", path: "/w/prices/a" }, refund_order: own };
  for (const mode of ApprovalMode.options.filter((it) => it !== "plan")) {
    for (const [tool, intent] of Object.entries(made)) {
      const found = verdict(tool, intent, { mode });
      assert.partialDeepStrictEqual(found, { kind: "ask", reviewable: false, ask: { offer: null } }, `${tool} ${mode}`);
      assert.ok(found.ask.required);
    }
  }
});

Deno.test("an ask rule does not take a call from its approvers, and a deny rule still refuses it", () => {
  const rules = { allow: [], ask: ["refund_order"], deny: [] };
  assert.deepEqual(verdict("refund_order", own, { rules }).ask.required.to, ["finance"]);
  assert.equal(verdict("refund_order", own, { rules: { ...rules, deny: ["*"] } }).kind, "refuse");
});

Deno.test("the first entry that matches decides", () => {
  assert.deepEqual(askedOf("refund_order", own), ["finance"]);
  assert.deepEqual(askedOf("refund_fee", own), ["support"]);
  assert.equal(verdict("run_shell", shell("git status")).kind, "run");
});

Deno.test("a command is found wherever it stands in a line", () => {
  for (const line of ["cd a && git push", "sudo git -C a push", "sh -c 'git push'", "echo $(git push)"]) {
    assert.deepEqual(askedOf("run_shell", shell(line)), ["leads"], line);
  }
});

Deno.test("a command cannot reach other approvers by being joined to one of theirs", () => {
  for (const intent of [shell("git push; refund 7"), shell("refund 7 && git push"), shell("?", TOO_COMPLEX)]) {
    assert.partialDeepStrictEqual(verdict("run_shell", intent), { kind: "refuse", by: "approvals" });
  }
});

Deno.test("a narrow entry before a wide one decides what both match", () => {
  const entries = [{ match: "run_shell(git push*)", to: "leads" }, { match: "run_shell(git *)", to: "everyone" }];
  const { ask } = verdict("run_shell", shell("git push origin"), situationOf({}, { approvals: entries }));
  assert.deepEqual(ask.required.to, ["leads"]);
});

Deno.test("a tool that has the name of one of ours, and does not say what it acts on, meets every pattern", () => {
  assert.deepEqual(askedOf("run_shell", own), ["leads"]);
});

Deno.test("one command with an open end goes to the first entry that it may match", () => {
  const entries = [{ match: "run_shell(git push --force*)", to: "leads" }, {
    match: "run_shell(git push*)",
    to: "all",
  }];
  const { ask } = verdict("run_shell", shell("git push $REMOTE main"), situationOf({}, { approvals: entries }));
  assert.deepEqual(ask.required.to, ["leads"]);
});

Deno.test("doctor names a rule that an earlier entry hides", () => {
  const entry = { ...approvals[1], match: ["run_shell(git push --force*)"] };
  assert.match(checkEntry(entry, 1, new Map(), [approvals[0]]).detail, /never decides, since run_shell\(git push\*\)/);
});

Deno.test("only the word budget matches a budget", () => {
  const situation = situationOf({}, { approvals: [{ match: "*", to: "all" }, { match: "budget", to: "cfo" }] });
  assert.deepEqual(budgetAsk({ tokens: 5 }, { tokens: 5, usd: 0 }, situation).required.to, ["cfo"]);
});

Deno.test("a faulty entry is refused in plain words", () => {
  const faults = {
    '[approvals]\nmatch = "a"\nto = "b"': /approvals must be a list/,
    '[[approvals]]\nmatch = "a"': /to.*is required/,
    '[[approvals]]\nmatch = "a"\nto = []': /at least one person/,
    '[[approvals]]\nmatch = "a"\nto = "b"\nquorum = 0': /whole number from 1/,
    '[[approvals]]\nmatch = "a"\nto = "b"\nescalate_after = 5': /escalate_to.*is required with escalate_after/,
  };
  for (const [text, message] of Object.entries(faults)) assert.throws(() => parseToml("c.toml", text, Config), message);
});

Deno.test("doctor names an entry that too few people could allow", () => {
  const check = checkEntry(approvals[1], 1, new Map([["finance", ["fay"]]]));
  assert.partialDeepStrictEqual(check, { name: "approvals[1]", ok: false });
  assert.match(check.detail, /^refund_order.*Too few people could allow this/);
  assert.equal(checkEntry(approvals[1], 1, new Map([["finance", ["fay", "gil"]]])).ok, true);
});
