import assert from "node:assert/strict";
import { MCP_CLIENTS, mcpConfigFor } from "../../../src/contract/mcp-clients.ts";
import { idIn, mcpClient, textOf } from "../../gateway/client.ts";
import { upstream } from "../../gateway/upstream.ts";
import { assertAccessible, browserTest, button, card, PHONE, sees, sharedBrowser } from "../../support/browser.ts";
import { addMember } from "../../support/members.ts";
import { startServer } from "../../support/server.ts";

const openProfile = sharedBrowser();

browserTest("a member connects an agent to the gateway on a phone, allows its call, and sees the outcome", async () => {
  using shop = upstream();
  const config = `[gateway]\nhold_seconds = 0.05\n${shop.config("shop", "members = true")}${shop.config("bank")}`;
  await using server = await startServer({ config });
  const member = await addMember(server);
  await using phone = await openProfile(server, { token: member.token, ...PHONE });
  const { page } = phone;
  await phone.go("#/connections");
  await page.getByLabel("Agent").fill("cursor");
  await sees(page.locator("label.tick"), "shop");
  assert.deepEqual(await page.locator("label.tick").allTextContents(), ["shop"]);
  await button(page, "Make a gateway token").click();
  const [token] = /hp_[\w-]+/.exec(await page.locator("pre", { hasText: "mcp" }).textContent());
  for (const client of MCP_CLIENTS) {
    await page.getByLabel("Client").selectOption(client);
    await sees(page.locator("pre"), mcpConfigFor(client, { url: server.url, token }).text);
  }
  await assertAccessible(page);

  await using agent = await mcpClient(server, { token });
  const id = idIn(await agent.call("shop__pay", { amount: 7 }));
  await page.getByRole("link", { name: "inbox", exact: true }).click();
  const asking = card(page, "Its agent last waited");
  await sees(asking, member.name);
  assert.equal(await page.locator("main a[href^='#/sessions/']").count(), 0);
  await button(asking, "Allow").click();
  await sees(page, "It ran, and succeeded: paid 7");
  assert.equal(textOf(await agent.result(id)), "paid 7");
  await agent.call("shop__pay", { amount: 7 });
  await sees(page, "The same call last ran");

  await phone.go("#/connections");
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Revoke: cursor (gateway)").click();
  await sees(page, "No agent has a token.");
});
