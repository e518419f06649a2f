import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT } from "../support/files.ts";
import { DENY } from "../support/script.ts";
import { startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { until } from "../support/wait.ts";
import { mcpClient, textOf } from "./client.ts";

const ARGS = ["run", "-A", "--no-config", join(ROOT, "tests/tools/mcp/asking-server.ts")];
const COMMAND = `command = ${JSON.stringify(Deno.execPath())}\nargs = ${JSON.stringify(ARGS)}\n`;
const CONFIG = `[rules]\nallow = ["mcp__older__*", "mcp__modern__*"]
[mcp.older]\n${COMMAND}[mcp.modern]\n${COMMAND}env = { MODERN = "1" }\n`;
const sharedServer = shared(() => startServer({ config: CONFIG }));

const requestedSchema = { type: "object", properties: { seats: { type: "integer" } }, required: ["seats"] };
const form = (message) => ({ method: "elicitation/create", params: { message, requestedSchema } });

for (const name of ["older", "modern"]) {
  Deno.test(`the forms of a server on the ${name} revision go to the inbox, and their answers back to its call`, async () => {
    const server = await sharedServer();
    await using mcp = await mcpClient(server, { servers: [name] });
    const calling = mcp.call(`${name}__ask`, { requests: { a: form("Seats?"), b: form("Children?") } });
    for (const [title, answer] of [["Seats?", { values: { seats: 2 } }], ["Children?", DENY]]) {
      const request = await until(
        title,
        async () => (await server.client.inbox()).items.find((it) => it.title === title),
      );
      assert.partialDeepStrictEqual(request, { kind: "form", origin: "gateway" });
      await server.client.resolve(request.id, answer);
    }
    const answers = { a: { action: "accept", content: { seats: 2 } }, b: { action: "decline" } };
    assert.deepEqual(JSON.parse(textOf(await calling)), answers);
  });
}
