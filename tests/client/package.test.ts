import assert from "node:assert/strict";
import { nodeProject, nodeTest } from "../support/node-project.ts";
import { startServer, TOKEN } from "../support/server.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const SCRIPT = `
  import { Client, Problem } from "holdpoint/client";
  const client = new Client({ url: process.env.HOLDPOINT_URL, token: process.env.HOLDPOINT_TOKEN });
  const { id } = await client.createSession({ script: [{ text: "hello" }] });
  const turn = await client.prompt(id, { prompt: "go", images: [{ media_type: "image/png", data: "${PNG}" }] });
  for await (const frame of client.follow(id)) if (frame.type === "turn_completed") break;
  console.log(JSON.stringify({
    reply: (await client.turn(id, turn.id)).reply,
    image: (await client.image(id, turn.id, 0)).data,
    refusal: await client.session("absent").catch((error) => error instanceof Problem && error.code),
  }));
`;

nodeTest("holdpoint/client calls, streams and throws in plain Node", async () => {
  await using server = await startServer();
  using project = await nodeProject({ "main.js": SCRIPT });
  await using node = project.start(["main.js"], { HOLDPOINT_URL: server.url, HOLDPOINT_TOKEN: TOKEN });
  const { stdout, stderr } = await node.ended();
  assert.equal(stderr, "");
  assert.deepEqual(JSON.parse(stdout), { reply: "hello", image: PNG, refusal: "not_found" });
});
