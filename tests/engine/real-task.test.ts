import assert from "node:assert/strict";
import { fakeModel } from "../support/fake-model.ts";
import { exists, textOf } from "../support/files.ts";
import { git } from "../support/git.ts";
import { findProgram, testNeeding } from "../support/needs.ts";
import { ALLOW, call, calls, say, shell } from "../support/script.ts";
import { startServer } from "../support/server.ts";

const test = testNeeding(
  "bubblewrap, git, node and curl",
  ["bwrap", "git", "node", "curl"].every((it) => findProgram(it)),
);

const PROJECT = {
  "total.js": "exports.total = (prices) => prices.reduce((sum, price) => sum + price, 1);\n",
  "total.test.js": 'require("assert").equal(require("./total.js").total([2, 3]), 5);\n',
  "server.js": `require("http").createServer((_, reply) => reply.end(String(require("./total.js").total([2, 3]))))
    .listen(8123, "127.0.0.1", () => console.log("listening"));\n`,
};
const CORRECTION = "Do not commit on main. Use the branch fix-total.";

test("a bug is fixed, tried and committed with one approval, on the branch that a correction names [long]", async () => {
  const atTests = Promise.withResolvers<void>();
  const corrected = Promise.withResolvers<void>();
  using model = fakeModel([
    calls(shell("node total.test.js"), call("search_files", { pattern: "reduce", glob: "*.js" })),
    calls(call("edit_file", { path: "total.js", old_text: "price, 1)", new_text: "price, 0)" })),
    calls(shell("node server.js", { background: true })),
    calls(shell("curl -sS --retry 30 --retry-connrefused --retry-delay 1 localhost:8123 2>/dev/null")),
    async () => {
      atTests.resolve();
      await corrected.promise;
      return calls(shell("node total.test.js && echo 'Totals start at 0.' > NEWS"));
    },
    ({ messages }) => {
      const branch = /Use the branch ([\w-]+)/.exec(messages.at(-1).content)?.[1];
      return calls(shell(`git switch -c ${branch} && git add -A`), shell("git commit -qm 'Start totals at 0'"));
    },
    say("Fixed, and committed on fix-total."),
  ]);
  const config = model.config().replace('sandbox = "off"', 'sandbox = "required"') +
    '[rules]\nask = ["run_shell(git commit *)"]';
  await using server = await startServer({ config, files: PROJECT });
  const inRepository = (line) => git(server.workspace, ...line.split(" ")).trim();
  ["init -qb main", "config user.name test", "config user.email test@example.com", "add -A", "commit -qm First"]
    .forEach(inRepository);

  const session = await server.session(undefined, { approval_mode: "sandboxed" });
  await session.send("Totals are off by one. Fix that, try it on the dev server, and commit.");
  await atTests.promise;
  assert.equal((await server.http("POST", `${session.path}/prompts`, { prompt: CORRECTION, steer: true })).status, 202);
  corrected.resolve();
  const [request] = (await session.settled()).open_requests;
  assert.match(request.detail.command, /^git commit/);
  assert.match(request.context.task, /^Totals are off by one/);
  const turn = await session.answer(ALLOW);
  assert.deepEqual(turn.calls, { succeeded: 7, failed: 1, denied: 0 });
  assert.equal((await session.events("request_opened")).length, 1);
  assert.equal(JSON.parse(model.results()[4]).output, "5");
  assert.equal(inRepository("log -1 --format=%s fix-total"), "Start totals at 0");
  assert.equal(inRepository("log -1 --format=%s main"), "First");

  const { items } = (await server.http("GET", `${session.path}/changes`)).json;
  assert.deepEqual(items.map(({ path, status }) => `${status} ${path}`), ["added NEWS", "modified total.js"]);
  assert.equal((await server.http("POST", `${session.path}/turns/${turn.id}/revert`)).status, 200);
  assert.equal(textOf(server.workspace, "total.js"), PROJECT["total.js"]);
  assert.ok(!exists(server.workspace, "NEWS"));
  assert.equal(inRepository("log -1 --format=%s"), "Start totals at 0");

  const statuses = async () =>
    (await server.http("GET", `${session.path}/processes`)).json.items.map((it) => it.status);
  assert.deepEqual(await statuses(), ["running"]);
  await server.http("POST", `${session.path}/close`);
  assert.ok(!(await statuses()).includes("running"));
});
