import assert from "node:assert/strict";
import { assertAccessible, browserTest, button, PHONE, sees, sharedBrowser } from "../../support/browser.ts";
import { ALLOW, calls, DENY, say, shell } from "../../support/script.ts";
import { sharedServer } from "../shared-server.ts";
import { sharedPage } from "./shared-page.ts";

const idleServer = sharedServer(() => ({ config: 'sandbox = "off"' }));
const openProfile = sharedBrowser();
const { ready, visit } = sharedPage(idleServer, openProfile);

const row = (page, hasText: string) => page.locator("details.past", { hasText });

async function openHistory() {
  const { page, go } = await visit();
  await page.getByRole("heading", { name: "Inbox" }).waitFor();
  await go("#/history");
  await page.locator(".history[aria-busy=false]").waitFor();
  return page;
}

browserTest("an open History puts a late answer to an old request first", async () => {
  const { client } = await ready();
  const old = await client.file({ title: "Waited long" });
  for (let n = 0; n < 51; n++) await client.resolve((await client.file({ title: `Newer ${n}.` })).id, DENY);
  const page = await openHistory();
  await page.getByLabel("When").selectOption("Last hour");
  await button(page, "Show older").click();
  await row(page, "Newer 0.").waitFor();
  await client.resolve(old.id, ALLOW);
  await sees(page.locator("details.past").first(), "Waited long");
});

browserTest(
  "History and its export tell a failed command from one that succeeded, after its session has gone",
  async () => {
    const server = await ready();
    const { client } = server;
    const session = await server.session([
      calls(shell("echo deploy eu")),
      calls(shell("echo deploy us; exit 3")),
      say("done"),
    ]);
    await session.prompt();
    for (const _ of ["eu", "us"]) await client.resolve((await client.inbox({ wait: 30 })).items[0].id, ALLOW);
    await session.ended();
    await client.deleteSession(session.id);
    const page = await openHistory();
    await sees(row(page, "deploy eu"), "Succeeded");
    await sees(row(page, "deploy us"), "Failed");
    assert.equal(await page.locator(".past.check", { hasText: "deploy us" }).count(), 0);
    await row(page, "deploy us").locator("summary").click();
    await sees(page, "what the audit log has");
    await assertAccessible(page);

    await page.getByLabel("Outcome").selectOption("Failed");
    await row(page, "deploy eu").waitFor({ state: "detached" });
    const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export JSON").click()]);
    const exported = JSON.parse(Deno.readTextFileSync(await download.path()));
    assert.deepEqual(exported.map((it) => [it.command, it.outcome]), [["echo deploy us; exit 3", "failed"]]);
  },
);

browserTest("History shows each answer beside its question, as the card put it", async () => {
  const server = await ready();
  const { client } = server;
  const questions = [
    { question: "Migrate first?", options: ["Yes", "No"] },
    { question: "Which regions?", options: ["eu", "us", "apac"], multi: true },
  ];
  const grouped = await client.file({ kind: "question", title: "Release plan", questions });
  await client.resolve(grouped.id, { answers: { q0: "No", q1: ["eu", "apac"] } });
  const properties = {
    amt: { type: "number", title: "Amount in euros" },
    mail: { type: "boolean", title: "Tell them" },
  };
  const form = await client.file({ kind: "form", title: "Goodwill credit", schema: { type: "object", properties } });
  await client.resolve(form.id, { values: { amt: 40.5, mail: false } });
  await using phone = await openProfile(server, { ...PHONE, colorScheme: "dark" });
  const { page } = phone;
  await phone.go("#/history");
  const pairsIn = async (title: string) => {
    await row(page, title).locator("summary").click();
    const pairs = row(page, title).locator(".answered > div");
    await pairs.first().waitFor();
    return (await pairs.allInnerTexts()).map((text) => text.split(/\n+/)).map((lines) => [lines[0], lines.at(-1)]);
  };
  assert.deepEqual(await pairsIn("Release plan"), [["Migrate first?", "No"], ["Which regions?", "eu, apac"]]);
  assert.deepEqual(await pairsIn("Goodwill credit"), [["Amount in euros", "40.5"], ["Tell them", "No"]]);
  await assertAccessible(page);
});
