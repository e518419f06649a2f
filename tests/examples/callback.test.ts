import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, tempFolder, textOf } from "../support/files.ts";
import { startProcess } from "../support/node-project.ts";
import { mockReceiver } from "../support/receiver.ts";
import { cleanEnv, startServer } from "../support/server.ts";
import { until } from "../support/wait.ts";

Deno.test("a function that has ended is called back after a kill -9, and acts once on two calls [long]", async () => {
  await using server = await startServer({ kills: 1 });
  await using proxy = mockReceiver();
  using folder = tempFolder();
  const made = await server.client.createToken({ name: "refunds", scope: "service", callback_prefix: proxy.url });
  const env = cleanEnv({
    HOLDPOINT_URL: server.url,
    HOLDPOINT_TOKEN: made.token,
    CALLBACK_URL: `${proxy.url}/refund`,
    CALLBACK_SECRET: made.callback_secret,
    PORT: "0",
  });
  const run = ["run", "--quiet", "-RWES", "--allow-net=127.0.0.1", "--no-check", `--config=${join(ROOT, "deno.json")}`];
  const start = (name, ...args) =>
    startProcess(Deno.execPath(), [...run, join(ROOT, "examples/callback", name), ...args], { cwd: folder.path, env });

  await using woken = start("woken.js");
  const id = (await start("ask.js", "7").ended()).stdout.trim();
  const [port] = await until("it listens", () => /\d+/.exec(woken.stdout));
  const deliver = async ({ text, headers }) =>
    (await fetch(`http://127.0.0.1:${port}`, { method: "POST", body: text, headers })).status;
  const statuses = [];
  // The proxy loses the first reply, so Holdpoint calls again.
  proxy.reply = async (call) => {
    statuses.push(await deliver({ ...call, text: call.text.replace('"8"', '"9"') }), await deliver(call));
    return new Response(null, { status: statuses.length === 2 ? 502 : 204 });
  };
  await server.restart();
  await server.client.resolve(id, { decision: "allow", arguments: { order: "8" } });

  await until("it has been called twice", () => statuses.length === 4);
  assert.deepEqual(statuses, [401, 204, 401, 204]);
  assert.equal(textOf(folder.path, "refunds.txt"), "8\n");
  assert.equal((await server.http("GET", `/v1/inbox/${id}`)).json.outcome.status, "succeeded");
});
