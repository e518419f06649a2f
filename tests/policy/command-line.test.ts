import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readCommandLine } from "../../src/support/commands/command-line.ts";
import { fits } from "../../src/support/wildcards.ts";
import { covering, restricting } from "../support/policy.ts";
import { tempFolder } from "../support/files.ts";
import { findProgram, testNeeding } from "../support/needs.ts";

const intent = (
  command: string,
) => ({ effect: "command", command, cwd: "/w", line: readCommandLine(command) } as const);
const rules = (patterns: string[]) => patterns.map((pattern) => `run_shell(${pattern})`);
const allowed = (command: string, ...patterns: string[]) =>
  covering(rules(patterns), "run_shell", intent(command), "/w") !== null;
const denied = (command: string, ...patterns: string[]) =>
  restricting(rules(patterns), "run_shell", intent(command), "/w") !== undefined;
const SEEDED = { seed: 4, numRuns: 500 };

Deno.test("an allow rule covers plain commands, and only if it covers them all", () => {
  const covered = [
    "git status",
    "  git   status --short # why",
    "'git' \"status\"",
    "git status 2>&1 | head -3",
    "git status 2>/dev/null && git status; head *.md\nhead ~/a",
    "head 'a; rm b' \"c && d\" '$(e)' \\;",
  ];
  assert.deepEqual(covered.filter((line) => !allowed(line, "git status*", "head *")), []);
  assert.deepEqual(
    ["git push", "git status && touch x", "git status | sh", "./git status", "'git status'/../x"]
      .filter((line) => allowed(line, "git status*")),
    [],
  );
});

Deno.test("not even * covers substitution, redirection, a variable or what was not parsed", () => {
  const never = [
    ...["$(b)", '"$(b)"', "`b`", "<(b)", ">(b)", "$B", "${B:=c}", "$((1))", "$[1]", "{b,c}", "$'\\x62'", '$"b"'],
    ...["> x", ">> x", "&> x", ">& x", ">| x", "<> x", "< x", "2> x", "<<< x", "<<E\nx\nE", "{fd}>/dev/null"],
    ...["'b", '"b', "&&", "| | b", ")", "\\\nb", "b\r", "b\u00a0c", "b\u202e"],
  ].map((rest) => `a ${rest}`);
  const others = ["A=1 a", "A=1", "export A=1", "(a)", "{ a; }", "a() { b; }", "if a; then b; fi", "! a", "a*", "# a"];
  const evaluated = ["printf -v 'x[$(b)]' c", "test -v 'x[$(b)]'", "[[ a ]]", "((a))"];
  assert.deepEqual([...never, ...others, ...evaluated].filter((line) => allowed(line, "*")), []);
});

Deno.test("a deny rule finds its command anywhere in a line", () => {
  const lines = [
    "ls; git push",
    "ls $(git push)",
    'echo "`git push`"',
    "cat <<E\n$(git push)\nE",
    "A=$(git push) ls",
    "A=1 git push",
    "f() { git push; }",
    "for a in b; do git push; done",
    "/usr/bin/git  'push'",
    "\\git pu''sh",
    "git $'\\x70ush'",
    "git \\\n push",
    "git -C a --no-pager push",
    "sudo -u a env B=1 timeout 5 git push",
    "find . -exec git push \\;",
    "bash -lc 'ls && sh -c \"git push\"'",
    "eval git push",
    "eval eval eval eval eval git push",
    `env ${"A=1 ".repeat(30)}${"nice ".repeat(30)}git push`,
    "git push\n) (",
    `${"ls; ".repeat(20_000)}git push`,
    `${"$(".repeat(5000)}git push${")".repeat(5000)}`,
  ];
  assert.deepEqual(lines.filter((line) => !denied(line, "git push*")).map((line) => line.slice(0, 80)), []);
  assert.deepEqual(
    ["echo git push", "git commit -m 'git push'", "git stash push"].filter((it) => denied(it, "git push*")),
    [],
  );
});

Deno.test("a line that cannot be read within the limits meets every deny rule and no allow rule", () => {
  const lines = [
    `${"eval ".repeat(20)}ls`,
    `${"$(".repeat(300)}ls${")".repeat(300)}`,
    Array.from({ length: 6000 }, (_, at) => `ls ${at}`).join(";"),
  ];
  for (const line of lines) {
    assert.deepEqual({ denied: denied(line, "git push*"), allowed: allowed(line, "*") }, {
      denied: true,
      allowed: false,
    });
  }
});

Deno.test("a wildcard matches as the regular expression for it would", async () => {
  const text = (letters: string) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 8 });
  await fc.assert(
    fc.property(
      text("ab*"),
      text("ab\n"),
      (pattern, subject) =>
        fits(pattern, subject) === new RegExp(`^${pattern.replaceAll("*", ".*")}$`, "s").test(subject),
    ),
    SEEDED,
  );
});

Deno.test("however a denied command is nested, the line is refused and never allowed", async () => {
  const wrap = fc.constantFrom(
    ...["ok; X", "X && ok", "ok || X", "ok | X", "ok\nX", "ok & X", "( X )", "{ X; }", "ok $( X )", 'ok "$( X )"'],
    ...[
      "ok <( X )",
      "ok ${a:-$( X )}",
      "if ok; then X; fi",
      "while X; do ok; done",
      "case a in a) X;; esac",
      "a=$( X )",
    ],
  );
  await fc.assert(
    fc.property(fc.array(wrap, { maxLength: 6 }), (wraps) => {
      const line = wraps.reduce((inner, outer) => outer.replace("X", () => inner), "evil now");
      return denied(line, "evil *") && !allowed(line, "ok*");
    }),
    SEEDED,
  );
});

testNeeding("bash", findProgram("bash"))(
  "given a line that an allow rule covers, bash runs no other command and writes no file [long]",
  async () => {
    const pieces = [
      ..." \t\n;&|<>()'\"`\\$#{}=!*[]-12",
      " ",
      " ",
      "ok",
      "ok ",
      "evil",
      " evil ",
      "&&",
      "$(",
      ">&",
      "<<",
    ];
    const lines = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 8 }).map((it) => `ok ${it.join("")}`);
    const covered = [...new Set(await fc.sample(lines, { seed: 4, numRuns: 6000 }))].filter((it) =>
      allowed(it, "ok", "ok *")
    );
    assert.ok(covered.length > 500, `only ${covered.length} lines were covered`);
    using folder = tempFolder();
    // With no PATH, every command but `ok` comes to the handler.
    const script = `PATH=/nowhere; exec 9>&1; ok() { :; }; command_not_found_handle() { echo "$line ran $1" >&9; }
    for line; do ( eval "$line"; wait ); done; echo done`;
    const { stdout } = new Deno.Command("bash", { args: ["-c", script, "bash", ...covered], cwd: folder.path })
      .outputSync();
    assert.equal(new TextDecoder().decode(stdout), "done\n");
    assert.deepEqual([...Deno.readDirSync(folder.path)], []);
  },
);
