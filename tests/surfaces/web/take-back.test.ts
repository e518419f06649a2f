import assert from "node:assert/strict";
import { browserTest, button, card, sees, sharedBrowser } from "../../support/browser.ts";
import { addMember } from "../../support/members.ts";
import { ALLOW } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";

const openProfile = sharedBrowser();

browserTest("a member takes back a yes from History, and is linked only to sessions that they can read", async () => {
  await using server = await startServer({ process: true });
  const member = await addMember(server);
  const own = await member.client.file({ title: "Their own" });
  const { id, session_id } = await server.client.file({ title: "Refund?", to: [member.name] });
  await using profile = await openProfile(server, { token: member.token });
  const { page } = profile;
  await card(page, "Their own").getByRole("link", { name: "Thread" }).waitFor();
  await card(page, "Refund?").waitFor();
  assert.equal(await card(page, "Refund?").getByRole("link").count(), 0);
  for (const request of [own.id, id]) await member.client.resolve(request, ALLOW);

  await profile.go("#/history");
  await page.reload();
  const [row, ownRow] = ["Refund?", "Their own"].map((hasText) => page.locator("details.past", { hasText }));
  await sees(row, "Not claimed");
  const refusal = page.waitForResponse((reply) => reply.url().endsWith(session_id));
  for (const it of [row, ownRow]) await it.locator("summary").first().click();
  await refusal;
  await ownRow.getByRole("link", { name: "Open the thread" }).waitFor();
  assert.equal(await row.getByRole("link").count(), 0);

  page.once("dialog", (dialog) => dialog.accept());
  await button(row, "Take back").click();
  await sees(row, "Denied");
  await button(row, "Take back").waitFor({ state: "detached" });
  assert.ok((await server.client.request(id)).voided);
});
