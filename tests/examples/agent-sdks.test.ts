import assert from "node:assert/strict";
import { join } from "node:path";
import { fakeModel } from "../support/fake-model.ts";
import { ROOT, tempFolder, textOf } from "../support/files.ts";
import { startProcess } from "../support/node-project.ts";
import { cleanEnv, startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { until } from "../support/wait.ts";
import { refundThenRepeat } from "./refund-model.ts";

const sharedServer = shared(() => startServer());

/** The example, in a folder and with a token of its own. It runs in Deno, which lets it reach only loopback. */
async function example(name: string) {
  const server = await sharedServer();
  const resources = new AsyncDisposableStack();
  const cwd = resources.use(tempFolder()).path;
  const env = cleanEnv({
    HOLDPOINT_URL: server.url,
    HOLDPOINT_TOKEN: (await server.client.createToken({ name, scope: "service" })).token,
    OPENAI_BASE_URL: resources.use(fakeModel([], refundThenRepeat)).url,
    OPENAI_API_KEY: "fake",
  });
  const flags = ["-RWES", "--allow-net=127.0.0.1", "--no-check", `--config=${join(ROOT, "deno.json")}`];
  const args = ["run", "--quiet", ...flags, join(ROOT, "examples", name), "Refund order 7"];
  return {
    server,
    refunds: () => textOf(cwd, "refunds.txt"),
    start: () => resources.use(startProcess(Deno.execPath(), args, { cwd, env })),
    asked: (running) =>
      until("it asks", async () => {
        assert.equal(running.stderr, "");
        return (await server.client.inbox()).items[0];
      }),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

for (const name of ["ai-sdk.js", "openai-agents.js"]) {
  Deno.test(`${name} refunds once through a kill -9, and its replayed approval runs nothing [long]`, async () => {
    await (await sharedServer()).expectKills();
    await using agent = await example(name);
    const first = agent.start();
    const request = await agent.asked(first);
    await agent.server.restart();
    assert.equal(agent.refunds(), "");
    await agent.server.client.resolve(request.id, { decision: "allow", arguments: { order: "8" } });
    assert.deepEqual(await first.ended(), { code: 0, stdout: "Refunded order 8.\n", stderr: "" });
    assert.deepEqual(await agent.start().ended(), { code: 0, stdout: "Not run: claimed.\n", stderr: "" });
    assert.equal(agent.refunds(), "8\n");
  });

  Deno.test(`${name} tells its model why a refund was denied`, async () => {
    await using agent = await example(name);
    const running = agent.start();
    await agent.server.client.resolve((await agent.asked(running)).id, { decision: "deny", reason: "Too late" });
    assert.match((await running.ended()).stdout, /Too late/);
    assert.equal(agent.refunds(), "");
  });
}
