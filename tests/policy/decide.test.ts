import assert from "node:assert/strict";
import { Config } from "../../src/config/schema.ts";
import { parseToml } from "../../src/config/toml.ts";
import { ApprovalMode } from "../../src/contract/mod.ts";
import { readCommandLine } from "../../src/support/commands/command-line.ts";
import { decide } from "../../src/policy/decide.ts";
import { situationOf } from "../support/policy.ts";

const read = (path: string) => ["read_file", { effect: "read", path }];
const write = (path: string, tool = "write_file") => [tool, { effect: "write", path }];
const fetchOf = (url: string) => ["web_fetch", { effect: "fetch", url, site: `${new URL(url).hostname}:443` }];
const COMMAND = ["run_shell", { effect: "command", command: "ls", cwd: "/w" }];
const CONNECTOR = ["mcp__a__b", { effect: "connector", title: "b" }];
const run = (
  command: string,
) => ["run_shell", { effect: "command", command, line: readCommandLine(command), cwd: "/w" }];

/** The verdict in one word, where "review" is an ask that the reviewer may answer. */
function verdict([tool, intent]: unknown[], mode: string, rules = {}, grants: object[] = []) {
  const found = decide({ tool, intent, args: {} }, {
    ...situationOf(rules),
    mode,
    grants,
    folders: { scratch: "/w/state/scratch", output: "/w/state/output" },
    closedPaths: ["/w/state"],
    credentialPaths: ["/w/.ssh"],
    programPaths: ["/w/holdpoint/src"],
  } as never);
  return found.kind === "ask" && found.reviewable ? "review" : found.kind;
}

/** The verdict in each approval mode. */
const byMode = (made: unknown[], rules = {}, grants: object[] = []) =>
  Object.fromEntries(ApprovalMode.options.map((mode) => [mode, verdict(made, mode, rules, grants)]));
const always = (verdict: string) => ({
  ask: verdict,
  sandboxed: verdict,
  "auto-approve": verdict,
  "bypass-approvals": verdict,
  plan: verdict,
});
const exceptInPlan = (verdict: string) => ({ ...always(verdict), plan: "refuse" });

const GRANTS = [{ kind: "tool", tool: "write_file" }, { kind: "folder", path: "/r", writable: false }];
/** The verdict in each mode, with a rule that allows everything and a grant of write_file. */
const withAllAllowed = (made: unknown[], rules = {}) => byMode(made, { allow: ["*"], ...rules }, GRANTS);
const allows = (rule: string, made: unknown[]) => verdict(made, "ask", { allow: [rule] }) === "run";
const denies = (rule: string, made: unknown[]) => verdict(made, "bypass-approvals", { deny: [rule] }) === "refuse";

Deno.test("a read in the workspace runs in every mode", () => {
  assert.deepEqual(byMode(read("/w/a")), always("run"));
});

Deno.test("the mode decides a write, a command and a connector's call", () => {
  for (const made of [write("/w/a"), write("/w/state/scratch/AGENTS.md"), COMMAND, CONNECTOR]) {
    const sandboxed = made[0] === "write_file" ? "run" : "ask";
    assert.deepEqual(byMode(made), {
      ask: "ask",
      sandboxed,
      "auto-approve": "review",
      "bypass-approvals": "run",
      plan: "refuse",
    });
  }
});

Deno.test("the mode decides a fetch, which plan mode asks about", () => {
  assert.deepEqual(byMode(fetchOf("https://a.example/")), {
    ask: "ask",
    sandboxed: "ask",
    "auto-approve": "review",
    "bypass-approvals": "run",
    plan: "ask",
  });
});

Deno.test("an allow rule runs a write in every mode but plan", () => {
  assert.deepEqual(byMode(write("/w/a"), { allow: ["write_file"] }), exceptInPlan("run"));
});

Deno.test("no mode or allow rule reaches outside the granted folders or into the state folder", () => {
  for (const made of [read("/etc/x"), read("/w2"), read("/w/state/token"), write("/r/a")]) {
    assert.deepEqual(withAllAllowed(made), always("refuse"));
  }
});

Deno.test("a grant of the root folder does not open /proc", () => {
  assert.deepEqual(
    byMode(read("/proc/1/environ"), {}, [{ kind: "folder", path: "/", writable: true }]),
    always("refuse"),
  );
});

Deno.test("a deny rule beats every mode, rule and grant", () => {
  for (const made of [write("/w/k/a.pem"), write("/w/a.pem", "edit_file"), CONNECTOR]) {
    assert.deepEqual(withAllAllowed(made, { deny: ["write_file(*.pem)", "mcp__a__*"], ask: ["*"] }), always("refuse"));
  }
});

Deno.test("a write to a file that git, an editor or an agent acts on later needs a person", () => {
  const later = [".git/hooks/x", ".git/config", "a/.git", ".GIT/Config", ".github/workflows/a.yml", "a/AGENTS.md"];
  for (const name of [...later, ".zed/tasks.json", ".claude/settings.local.json"]) {
    assert.deepEqual(withAllAllowed(write(`/w/${name}`)), exceptInPlan("ask"), name);
  }
});

Deno.test("a name that only resembles a protected one is not protected", () => {
  for (const name of [".gitignore", "a.git/x", "MY-AGENTS.md"]) {
    assert.deepEqual(withAllAllowed(write(`/w/${name}`)), exceptInPlan("run"), name);
  }
});

Deno.test("an ask rule beats every mode and allow rule", () => {
  assert.deepEqual(withAllAllowed(read("/w/.env"), { ask: ["read_file(.env)"] }), always("ask"));
});

Deno.test("a read of credentials needs a person, unless their own folder is granted", () => {
  assert.deepEqual(withAllAllowed(read("/w/.ssh/id")), always("ask"));
  assert.equal(verdict(read("/w/.ssh/id"), "ask", {}, [{ kind: "folder", path: "/w/.ssh", writable: false }]), "run");
});

Deno.test("a write to Holdpoint's own code needs a person", () => {
  assert.deepEqual(withAllAllowed(write("/w/holdpoint/src/a.ts")), exceptInPlan("ask"));
});

Deno.test("a rule's pattern matches paths as people write them", () => {
  for (const pattern of ["src/*", "./src/*", "src/", "/w/src/*", "*.ts", "b.ts"]) {
    assert.ok(allows(`write_file(${pattern})`, write("/w/src/a/b.ts")), pattern);
  }
  assert.ok(!allows("write_file(./b.ts)", write("/w/src/b.ts")) && !allows("write_file(src/*)", write("/w/a/src/b")));
});

Deno.test("a rule's pattern matches URLs as people write them", () => {
  for (
    const pattern of [
      "*.Example.com",
      "domain:docs.example.com",
      "docs.example.com:443",
      "https://*.example.com/*",
      "docs.example.com/a*",
    ]
  ) {
    assert.ok(allows(`web_fetch(${pattern})`, fetchOf("https://docs.example.com/a?b")), pattern);
    assert.ok(!allows(`web_fetch(${pattern})`, fetchOf("https://other.test/docs.example.com/a.example.com")), pattern);
  }
});

Deno.test("a deny rule is read as its writer may have meant it, and an allow rule only as written", () => {
  const meant: [string, unknown[]][] = [
    ["write_file(vendor)", write("/w/vendor/a/b")],
    ["write_file(vendor/)", write("/w/lib/vendor/b")],
    ["write_file(lib/vendor)", write("/w/lib/vendor/b")],
    ["write_file(/w)", write("/w/b")],
    ["write_file(w/)", write("/w/b")],
    ["write_file(./vendor)", write("/w/lib/vendor/b")],
    ["write_file(vendor/)", write("/w/Vendor/b")],
    ["run_shell(git push*--force*)", run("git push origin $flags")],
    ["run_shell(git  push*)", run("git push origin")],
    ["run_shell(git push *)", run("git push")],
    ["run_shell(git push --force*)", run("git push origin main --force")],
    ["run_shell(git reset --hard*)", run("git reset -q HEAD~1 --hard")],
    ...["rm -fr x", "rm -r -f x", "rm x -rf", "rm -rvf x"].map((line) => ["run_shell(rm -rf *)", run(line)]),
    ["run_shell(* > /etc/*)", run("echo a>/etc/hosts")],
    ["run_shell(^git tag.*)", run("git tag x")],
    ["write_file(*.{key,crt})", write("/w/a.crt")],
    ["write_file(id_[rd]sa)", write("/w/id_rsa")],
    ["write_file(a?.txt)", write("/w/ab.txt")],
    ["run_shell(git push:*)", run("git push origin")],
  ];
  for (const [rule, made] of meant) {
    assert.equal(denies(rule, made), true, rule);
    assert.equal(verdict(made, "ask", { allow: [rule] }), "ask", rule);
  }
});

Deno.test("a deny rule does not spread to other folders or to longer names", () => {
  assert.ok(!denies("run_shell(rm -rf *)", run("rm -f x")) && !denies("run_shell(git push -f*)", run("git pull -f")));
  assert.ok(
    !denies("write_file(app/[id]/)", write("/w/app/about/a")) && denies("write_file([id])", write("/w/[id]/a")),
  );
  assert.ok(!denies("write_file(w*.txt)", write("/w/b.txt")) && !denies("write_file(lib/a)", write("/w/glib/a")));
  assert.ok(!denies("write_file(vendor)", write("/w/vendors/b")) && !denies("run_shell(rm *)", run("rmdir a")));
});

Deno.test("a rule that could match nothing is an error in the config", () => {
  const faults = {
    "sh(rm *)": /try run_shell/,
    "write(a)": /try write_file/,
    mcp__a: /mcp__a__\*/,
    "run_shell()": /empty/,
  };
  for (const [rule, fault] of Object.entries({ ...faults, "mcp__a__b(c)": /cannot have a pattern/ })) {
    assert.throws(() => parseToml("config.toml", `[rules]\ndeny = ["${rule}"]`, Config), fault);
  }
});
