/** Started by agents.ts, in a network namespace. */
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fakeModel } from "../support/fake-model.ts";
import { tempFolder, textOf, writeFiles } from "../support/files.ts";
import { startProcess } from "../support/node-project.ts";
import { ALLOW } from "../support/script.ts";
import { cleanEnv, holdpoint, startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { until } from "../support/wait.ts";
import { DENO, tomlOf } from "../tools/mcp/servers.ts";
import { CLAUDE_CODE, CODEX, OPENCODE } from "./drivers.ts";
import { PROGRAM } from "./namespace.ts";

const HOLD_MS = 1000;
const sharedFolder = shared(tempFolder);
const sharedServer = shared(async () => {
  const args = [...DENO, "npm:@modelcontextprotocol/server-filesystem@2026.8.31", (await sharedFolder()).path];
  // As slow to start as under npx: Codex waits only a second for a server, unless its settings say otherwise.
  const files = tomlOf("files", {
    command: "/bin/sh",
    args: ["-c", 'sleep 1; exec "$0" "$@"', Deno.execPath(), ...args],
  });
  return await startServer({ process: true, config: `[gateway]\nhold_seconds = ${HOLD_MS / 1000}\n${files}` });
});

/** Does as `holdpoint mcp config` says: adds what it prints to the file that it names, or else runs it. */
async function follow({ stdout, stderr }, home: string, env: Record<string, string>) {
  const file = /Add this to ~\/(\S+)\./.exec(stderr)?.[1];
  if (file) return writeFiles(home, { [file]: `${textOf(home, file)}\n${stdout}` });
  await using shell = startProcess("/bin/sh", ["-c", stdout], { env: { ...env, PATH: dirname(PROGRAM) }, cwd: home });
  assert.equal((await shell.ended()).code, 0, shell.stderr);
}

for (const agent of [CLAUDE_CODE, CODEX, OPENCODE]) {
  for (const [way, flags] of Object.entries({ "over HTTP": [], "through holdpoint mcp": ["--stdio"] })) {
    Deno.test(`${agent.name}, ${way}, gets the result of a call that is allowed after its hold and a kill -9`, async () => {
      const server = await sharedServer();
      using home = tempFolder();
      const project = join(home.path, "project");
      Deno.mkdirSync(project);
      const path = join((await sharedFolder()).path, `${crypto.randomUUID()}.txt`);
      Deno.writeTextFileSync(path, "runs:\n");
      const edit = agent.mcpCall("files__edit_file", { path, edits: [{ oldText: "runs:", newText: "runs: one" }] });

      let results: string[] = [];
      let restarted: Promise<void> | undefined;
      const idTold = () => /Its id is (\w+)/.exec(results[0] ?? "")?.[1];
      const hasResult = () => /\+runs: one/.test(results.at(-1) ?? "");
      using model = fakeModel([], async (body) => {
        if (!body.tools?.length) return agent.reply(undefined, 0);
        results = agent.results(body);
        await restarted;
        const wait = agent.mcpCall("holdpoint_wait", { id: idTold() });
        const goesOn = idTold() && !hasResult() && results.length < 30;
        return agent.reply(results.length === 0 ? edit : goesOn ? wait : undefined, results.length);
      });
      const env = cleanEnv({ HOME: home.path, ...agent.env(model.url) });
      agent.configure(home.path, model.url, project);
      const printed = await holdpoint(["mcp", "config", agent.id, ...flags], server.env);
      assert.equal(printed.code, 0, printed.stderr);
      await follow(printed, home.path, env);

      await using running = startProcess(PROGRAM, agent.usingMcp, { cwd: project, env });
      const account = () => [running.stdout, running.stderr, ...results].join("\n");
      await until("the hold ends", () => results[0], 60).catch((cause) => assert.fail(`${cause}\n${account()}`));
      assert.match(results[0], /Not run yet/, account());
      // Nothing shows that holdpoint_wait has arrived. The middle of its hold is the worst moment for the agent.
      await setTimeout(HOLD_MS / 2);
      await (restarted = server.restart());
      const { items } = await server.client.inbox();
      assert.deepEqual(items.map(({ id }) => id), [idTold()]);
      assert.equal(textOf(path), "runs:\n");
      await server.client.resolve(items[0].id, ALLOW);

      assert.equal((await running.ended()).code, 0, account());
      assert.ok(hasResult(), account());
      assert.equal(textOf(path), "runs: one\n");
    });
  }
}
