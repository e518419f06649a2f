import assert from "node:assert/strict";
import { Redactor } from "../../../src/config/secrets.ts";
import { fitArguments } from "../../../src/tools/arguments/fit.ts";
import { askUser } from "../../../src/tools/ask/ask-user.ts";
import { requestDirectory } from "../../../src/tools/ask/request-directory.ts";
import { requestNetworkAccess } from "../../../src/tools/ask/request-network-access.ts";
import { intendedName } from "../../../src/tools/names.ts";
import { runShell } from "../../../src/tools/shell/run-shell.ts";
import { githubCreateIssue } from "../../../src/tools/web/github-create-issue.ts";

const shell = runShell({});

Deno.test("an unknown argument is an error that names it, the nearest right one and the tool's form", () => {
  assert.throws(() => shell.parse({ command: "ls", timeout: 5 }), {
    message: "arguments.timeout: is not an argument of this tool; the nearest is timeout_seconds. " +
      "run_shell takes {command: text, cwd?: text, background?: true or false, timeout_seconds?: a number}.",
  });
});

Deno.test("an unknown argument is an error at any depth, whatever its name and value", () => {
  for (
    const [args, field] of [
      [{ questions: [{ question: "?", multiSelect: true }] }, "questions[0].multiSelect"],
      [{ question: "?", options: ["a", { label: "b", value: 1 }] }, "options[1].value"],
      [{ questions: '[{"question": "?", "options": [{"label": "a", "id": 1}]}]' }, "questions[0].options[0].id"],
      [{ question: "?", default: null }, "default"],
      [{ question: "?", constructor: 1 }, "constructor"],
      [JSON.parse('{"question": "?", "__proto__": {}}'), "__proto__"],
    ]
  ) assert.throws(() => askUser.parse(args), { extra: { field: `arguments.${field}` } });
});

Deno.test("a question is not dropped for standing beside a list of others", () => {
  const ask = (args) => askUser.intent(askUser.parse({ questions: [{ question: "B?" }], ...args }));
  assert.throws(() => ask({ question: "A?" }), { extra: { field: "arguments.question" } });
  assert.throws(() => ask({ options: ["a"] }), { extra: { field: "arguments.options" } });
  assert.equal(ask({ options: [], multi: false, allow_text: true }).ask.title, "B?");
});

Deno.test("numbers, flags and lists that are sent as text are taken, and text stays text", () => {
  assert.deepEqual(shell.parse({ command: "true", timeout_seconds: "2.5" }), { command: "true", timeout_seconds: 2.5 });
  assert.equal(requestDirectory.parse({ writable: "False", reason: "r" }).writable, false);
  assert.deepEqual(requestNetworkAccess.parse({ hosts: '["example.com"]', reason: "r" }).hosts, ["example.com:443"]);
  assert.deepEqual(askUser.parse({ question: "1", options: ['{"label": "a"}'] }).options, ['{"label": "a"}']);
});

Deno.test("null stands for an optional argument that is left out, at any depth", () => {
  const unset = { header: null, options: null, allow_text: null, multi: null };
  const options = [{ label: "a", description: null }];
  const questions = [{ ...unset, question: "A?" }, { question: "B?", options }];
  assert.deepEqual(askUser.parse({ ...unset, question: null, questions }), {
    questions: [{ question: "A?" }, { question: "B?", options: [{ label: "a" }] }],
  });
});

Deno.test("a value whose meaning is not plain is refused in plain words", () => {
  const github = githubCreateIssue("", "", new Redactor([]));
  for (
    const [tool, args, words] of [
      [shell, { command: ["ls"] }, "command: must be text."],
      [shell, { command: null }, "command: is required."],
      [shell, { command: "ls", timeout_seconds: "soon" }, "timeout_seconds: must be a number."],
      [shell, { command: "ls", timeout_seconds: "" }, "timeout_seconds: must be a number."],
      [shell, { command: "ls", timeout_seconds: 0 }, "timeout_seconds: must be more than 0."],
      [requestDirectory, { writable: "yes", reason: "r" }, "writable: must be true or false."],
      [requestNetworkAccess, { hosts: "a.com, b.com", reason: "r" }, "hosts: must be a list."],
      [github, { owner: "o", repo: "r", title: "t".repeat(300) }, "title: must be at most 256 characters long."],
    ]
  ) assert.throws(() => tool.parse(args), ({ message }) => message.startsWith(`arguments.${words} ${tool.name} takes`));
});

Deno.test("another program's schema has unknown arguments only where it lists all of its fields", () => {
  const properties = { a: { type: "integer" }, any: true };
  const unknownIn = (schema) => fitArguments(schema, { a: 1, b: 2 }).unknown.map(({ path }) => path.join());
  assert.deepEqual(unknownIn({ properties }), ["b"]);
  assert.deepEqual(unknownIn({ properties, required: ["b"] }), []);
  assert.deepEqual(unknownIn({ properties, additionalProperties: true }), []);
  assert.deepEqual(unknownIn({ properties, allOf: [{ properties: { b: {} } }] }), []);
  assert.deepEqual(unknownIn({ type: "object" }), []);
});

Deno.test("an id too long for a number is not rounded", () => {
  const given = { id: "12345678901234567891" };
  assert.deepEqual(fitArguments({ properties: { id: { type: "integer" } } }, given).args, given);
});

Deno.test("a tool's name is taken in another spelling, but not with other letters or two meanings", () => {
  const offered = ["read_file", "mcp__a__get-it", "mcp__a__get_it"];
  for (const name of ["ReadFile", "read-file", " read_file", "functions.read_file", "read_file<|channel|>commentary"]) {
    assert.equal(intendedName(name, offered), "read_file", name);
  }
  for (const name of ["read_files", "read", "", "mcp__a__getIt"]) assert.equal(intendedName(name, offered), undefined);
});
