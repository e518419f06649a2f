import assert from "node:assert/strict";
import * as v1 from "@agentclientprotocol/sdk";
import * as v2 from "@agentclientprotocol/sdk/experimental/v2";
import { exists, writeFiles } from "../../support/files.ts";
import { calls, say, shell } from "../../support/script.ts";
import { TestServer } from "../../support/server.ts";
import { spawnAgent } from "./agent.ts";

for (const acp of [v1, v2]) {
  Deno.test(`ACP ${acp.PROTOCOL_VERSION}: the SDK's own client allows one call and denies another [long]`, async () => {
    await using place = new TestServer({ config: 'sandbox = "off"' });
    const script = [calls(shell("touch allowed"), shell("touch denied")), say("One of two.")];
    writeFiles(place.home, { "script.json": JSON.stringify(script) });
    await using process = spawnAgent(place.env, ["--scripted", `${place.home}/script.json`]);
    await process.stderr.cancel();

    const client = acp.client({ name: "test" }).onRequest("session/request_permission", ({ params }) => {
      const { title } = params.toolCall ?? params.subject.toolCall;
      const { optionId } = params.options.find(({ kind }) =>
        kind === (/allowed/.test(title) ? "allow_once" : "reject_once")
      );
      return { outcome: { outcome: "selected", optionId } };
    });
    const reply = await client.connectWith(acp.ndJsonStream(process.stdin, process.stdout), async (agent) => {
      await agent.request("initialize", {
        protocolVersion: acp.PROTOCOL_VERSION,
        info: { name: "test", version: "1" },
      });
      return await agent.buildSession(place.workspace).withSession(async (session) => {
        const [, text] = await Promise.all([session.prompt("go"), session.readTextUntilIdle?.() ?? session.readText()]);
        return text;
      });
    });

    assert.equal(reply, "One of two.");
    assert.ok(exists(place.workspace, "allowed"));
    assert.ok(!exists(place.workspace, "denied"));
  });
}
