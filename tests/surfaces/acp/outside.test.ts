import assert from "node:assert/strict";
import { idIn, mcpClient, textOf } from "../../gateway/client.ts";
import { upstream } from "../../gateway/upstream.ts";
import { REFUND_FORM } from "../../support/forms.ts";
import { shared } from "../../support/shared.ts";
import { sharedServer } from "../shared-server.ts";
import { startEditor } from "./editor.ts";

const sharedShop = shared(upstream);
const idleServer = sharedServer(async () => ({
  kills: 1,
  config: `[gateway]\nhold_seconds = 0.05\n${(await sharedShop()).config()}`,
}));

for (const version of [1, 2]) {
  const sharedEditor = shared(async () => {
    const server = await idleServer();
    return await startEditor(version, server, { capabilities: { elicitation: { form: {} } }, server: server.url });
  });

  Deno.test(`ACP ${version}: an outside form is listed as a thread, and filled in through a kill -9 [long]`, async () => {
    const editor = await sharedEditor();
    const server = await idleServer();
    const { id, session_id } = await server.client.file(REFUND_FORM);
    const { sessions } = await editor.request("session/list", { cwd: server.workspace });
    assert.partialDeepStrictEqual(sessions, [{ sessionId: session_id, title: "Inbox: Refund order 7" }]);

    const thread = await editor.load(session_id);
    const form = await thread.asked();
    assert.equal(form.message, "Refund order 7\n\nThe parcel **never** came.\n\nAsked by: admin");
    assert.partialDeepStrictEqual(form.requestedSchema, {
      properties: { amount: { type: "number" }, method: { default: "Back to the card" } },
      required: ["amount", "method"],
    });
    if (version === 1) await server.restart();
    await form.reply({ action: "accept", content: { amount: 12.5, method: "Store credit", notify: false } });
    assert.partialDeepStrictEqual(await server.client.request(id, { wait: 60 }), {
      answer: { values: { amount: 12.5, method: "credit", notify: false } },
      surface: "editor",
    });
  });

  Deno.test(`ACP ${version}: an outside approval is a permission request, and its outcome is shown`, async () => {
    const editor = await sharedEditor();
    const { client } = await idleServer();
    const { id, session_id } = await client.file({ title: "Ship it?", detail: { command: "./deploy.sh" } });
    const thread = await editor.load(session_id);
    const asked = await thread.asked();
    assert.match(JSON.stringify(asked), /Asked by: admin.*deploy\.sh/);
    await asked.choose("allow");
    await client.request(id, { wait: 60 });
    await client.claim(id, { claimant: "a" });
    await client.reportOutcome(id, { claimant: "a", status: "failed", result: "no disk" });
    await thread.sees(/It ran, and failed: no disk/);
    assert.partialDeepStrictEqual(thread.calls(), [{ toolCallId: id, title: "Ship it?", status: "failed" }]);
  });

  Deno.test(`ACP ${version}: a call of the gateway is listed, asked about, and shown with its outcome`, async () => {
    const editor = await sharedEditor();
    const server = await idleServer();
    await using agent = await mcpClient(server);
    const id = idIn(await agent.call("shop__pay", { amount: 7 }));
    const { sessions: [{ sessionId, title }] } = await editor.request("session/list", { cwd: server.workspace });
    assert.equal(title, "Inbox: Use pay of the MCP server shop");
    const thread = await editor.load(sessionId);
    const asked = await thread.asked();
    assert.match(JSON.stringify(asked), /Asked by: cursor.*Its agent last waited/);
    await asked.choose("allow");
    assert.equal(textOf(await agent.result(id)), "paid 7");
    await thread.sees(/It ran, and succeeded: paid 7/);
    assert.partialDeepStrictEqual(thread.calls(), [{ toolCallId: id, status: "completed" }]);
  });
}
