import assert from "node:assert/strict";
import { assertAccessible, browserTest, button, PHONE, sees, sharedBrowser } from "../../support/browser.ts";
import { writeFiles } from "../../support/files.ts";
import { ALLOW } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";

const openProfile = sharedBrowser();
const POLICY = '[rules]\nask = ["deploy"]\ndeny = [{ match = "refund", when = "args.amount > 100" }]\n';

browserTest("Policy counts the rules, tries a call, and reloads a suggestion but not a bad file", async () => {
  await using server = await startServer({ config: POLICY });
  const file = (tool: string) => server.client.file({ title: tool, tool, arguments: { amount: 500 } });
  for (let count = 0; count < 3; count++) await file("refund");
  for (let count = 0; count < 5; count++) {
    await server.client.resolve((await file("tip")).id, ALLOW);
  }
  await using profile = await openProfile(server, { ...PHONE, colorScheme: "dark" });
  const { page } = profile;
  await profile.go("#/policy");
  const list = (name: string) => page.getByRole("list", { name });
  await sees(list("Refused"), "3 times");
  await sees(list("Always asked"), "Never");
  await sees(page, "62.5% needed a person");

  await page.getByLabel("Tool", { exact: true }).fill("refund");
  await page.getByLabel("Arguments").fill("amount: 101");
  await button(page, "Try it").click();
  await sees(page.getByRole("alert"), "must be a JSON object");
  await page.getByLabel("Arguments").fill('{"amount": 101}');
  await button(page, "Try it").click();
  await sees(page, "It is refused");
  const suggested = await page.locator("pre").textContent();
  await page.getByText("Day by day", { exact: true }).click();
  await assertAccessible(page);
  assert.ok(await page.locator(".scroller").evaluate((it) => it.scrollWidth <= it.clientWidth));

  writeFiles(server.home, { "config.toml": '[rules]\ndeny = ["refund(amount>1)"]\n' });
  await button(page, "Reload").click();
  await sees(page.getByRole("alert"), /config\.toml.*2/);
  await sees(list("Refused"), "3 times");
  writeFiles(server.home, { "config.toml": suggested! });
  await button(page, "Reload").click();
  await sees(list("Allowed"), "tip");
  await page.getByText("It is refused").waitFor({ state: "detached" });
});
