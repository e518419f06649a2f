import assert from "node:assert/strict";
import { join } from "node:path";
import { allPages } from "../../src/client/mod.ts";
import { ROOT, tempFolder, textOf, writeFiles } from "../support/files.ts";
import { addMember } from "../support/members.ts";
import { startProcess } from "../support/node-project.ts";
import { ALLOW, DENY } from "../support/script.ts";
import { cleanEnv, HOLDPOINT, holdpoint, holdpointArgs, startServer, TOKEN } from "../support/server.ts";
import { until } from "../support/wait.ts";

const EXAMPLE = join(ROOT, "examples/policy");

Deno.test("in the example, one policy decides a refund from an agent, from gate and from ask", async () => {
  const config = textOf(EXAMPLE, "config.toml");
  await using server = await startServer({ config });
  const [fay, gil] = [await addMember(server, ["finance"]), await addMember(server, ["finance"])];
  using bin = tempFolder();
  const words = [Deno.execPath(), ...holdpointArgs([])].map((word) => `'${word}'`).join(" ");
  Deno.writeTextFileSync(join(bin.path, "holdpoint"), `#!/bin/sh\nexec ${words} "$@"\n`, { mode: 0o755 });
  const access = { HOLDPOINT_URL: server.url, HOLDPOINT_TOKEN: TOKEN, HOLDPOINT_HOME: server.home };
  const env = cleanEnv({ ...access, PATH: `${bin.path}:${Deno.env.get("PATH")}` });
  const start = (file, amount) => {
    const [program, ...args] = file.endsWith(".sh") ? ["sh"] : [Deno.execPath(), ...HOLDPOINT.slice(0, -1)];
    return startProcess(program, [...args, join(EXAMPLE, file), String(amount)], { env });
  };
  const pending = () => until("somebody is asked", async () => (await server.client.inbox()).items[0]);
  const said = async (running) => Object.values(await running.ended()).slice(1).join("");

  for (const file of ["agent.js", "gate.js", "ask.sh"]) {
    await using small = start(file, 20), huge = start(file, 50_000), medium = start(file, 500);
    assert.match(await said(small), /Refunded 20/);
    assert.match(await said(huge), /Refunds this large go through the bank/);
    await server.client.resolve((await pending()).id, ALLOW);
    assert.match(await said(medium), /Refunded 500/);

    await using large = start(file, 5000);
    const { id } = await pending();
    assert.equal((await server.http("POST", `/v1/inbox/${id}/resolve`, ALLOW)).status, 403);
    assert.deepEqual([(await fay.resolve(id, ALLOW)).status, (await gil.resolve(id, ALLOW)).status], [202, 200]);
    assert.match(await said(large), /Refunded 5000/);
  }

  const entries = await allPages((page) => server.client.audit(page));
  const decisions = entries.filter(({ type }) => /^(request_closed|call_)/.test(type))
    .map(({ arguments: { amount }, decision, rule }) => `${amount} ${decision} ${rule}`);
  assert.deepEqual(
    decisions.sort(),
    [
      "20 allow refund_order when args.amount <= 50",
      "500 allow null",
      "5000 allow refund_order when args.amount > 1000",
      "50000 deny refund_order when args.amount > 10000",
    ].flatMap((line) => [line, line, line]),
  );

  const refund = (amount) => server.client.file({ title: "Refund?", tool: "refund_order", arguments: { amount } });
  await server.client.resolve((await refund(900)).id, DENY);
  const replay = await holdpoint(["policy", "replay", join(EXAMPLE, "looser.toml")], access);
  assert.equal(replay.code, 1);
  assert.match(replay.stdout, /900/);

  const waiting = await refund(700);
  writeFiles(server.home, { "config.toml": config.replace('args.amount > 1000"', 'args.amount > 100"') });
  assert.equal((await holdpoint(["policy", "reload"], access)).code, 0);
  assert.partialDeepStrictEqual((await fay.client.inbox()).items, [{ id: waiting.id, to: ["finance"], quorum: 2 }]);
});
