import assert from "node:assert/strict";
import { assertAccessible, browserTest, button, card, PHONE, sees, sharedBrowser } from "../../support/browser.ts";
import { mixedChange, PLAN } from "../../support/diffs.ts";
import { addPerson } from "../../support/team.ts";
import { sharedServer } from "../shared-server.ts";
import { sharedPage } from "./shared-page.ts";

const idleServer = sharedServer();
const openProfile = sharedBrowser();
const { ready, visit } = sharedPage(idleServer, openProfile, PHONE);

/** The card of a request that is alone in a phone's inbox. */
async function cardOf(body) {
  const { client } = await ready();
  const { id } = await client.file({ title: "Look", ...body });
  const { page } = await visit();
  const shown = card(page, "Look");
  await shown.waitFor();
  return { client, id, page, shown };
}

const fitsItsWidth = (shown) =>
  shown.evaluate((it) =>
    [it, ...it.querySelectorAll("pre, .table")].every((box) => box.scrollWidth <= box.clientWidth)
  );

browserTest("a git diff is shown in full, with each file's own counts", async () => {
  const { diff, counts } = mixedChange();
  const { page, shown } = await cardOf({ detail: { path: "staging.yml", diff } });
  assert.equal((await shown.locator(".line").allTextContents()).join(""), diff.replaceAll("\r", "␍"));
  const headings = await shown.locator(".file").allTextContents();
  assert.deepEqual(
    headings.map((text) => text.replace(/deleted|new file/, "")),
    counts.map(({ name, added, removed }) => `${name}+${added}−${removed}`),
  );
  assert.ok(await fitsItsWidth(shown));
  await assertAccessible(page);
});

browserTest("the last line of a very long diff is above Allow", async () => {
  const { shown } = await cardOf({
    detail: { path: "a", diff: `@@ -0,0 +1,12001 @@\n${"+a\n".repeat(12_000)}+end\n` },
  });
  assert.ok((await shown.locator("pre").textContent()).endsWith("+a\n+end"));
});

browserTest("a body of plain text keeps every mark and space", async () => {
  const { shown } = await cardOf({ body: PLAN, body_format: "text" });
  assert.equal(await shown.locator("pre").innerText(), PLAN);
});

browserTest("Markdown on a card hides no address, definition, comment, marker or number", async () => {
  const kept = ["<!-- also prod -->", "[ref]: https://b.invalid", "2*3*4 __init__ ~/a ~/b C:\\*", "3. c\n9. d", "&lt;"];
  const table = `| a | b |\n|---|---|\n| ${"wide".repeat(30)} | ${"wide".repeat(30)} |`;
  const body = ["**Bold** [docs](https://a.invalid/pay)", ...kept, "+ create\n- destroy", table].join("\n\n");
  const { shown } = await cardOf({ body });
  const text = await shown.innerText();
  assert.deepEqual([...kept, "Bold docs (https://a.invalid/pay)"].filter((it) => !text.includes(it)), [], text);
  const markers = await shown.locator("ul").evaluateAll((all) => all.map((it) => getComputedStyle(it).listStyleType));
  assert.deepEqual(markers, ['"+ "', '"- "']);
  assert.ok(await fitsItsWidth(shown));
});

browserTest("Markdown of which the parser drops a part is shown as its source", async () => {
  const body = "| step |\n|---|\n| back up | then drop the table |";
  assert.equal(await (await cardOf({ body })).shown.locator("pre").innerText(), body);
});

browserTest("a card that is being edited still shows what is asked", async () => {
  const { shown } = await cardOf({ body: "To the live site", arguments: { n: 1 }, detail: { command: "./go" } });
  await button(shown, "Edit").tap();
  await shown.getByLabel("n", { exact: true }).fill("9007199254740993");
  assert.match(await shown.innerText(), /To the live site[^]*\.\/go[^]*more than 15 digits/);
});

browserTest("a double tap on a folded row opens it, and answers nothing", async () => {
  const { client } = await ready();
  for (let n = 0; n < 12; n++) await client.file({ title: `Job ${n}`, thread: `row ${n}` });
  const { page } = await visit();
  const last = card(page, "Job 11");
  await page.getByRole("button", { name: "Allow", disabled: false }).waitFor();
  // The card opens upwards from the foot of the screen, and its Allow comes to lie where the row was.
  const spot = await last.evaluate((row) => {
    row.scrollIntoView({ block: "end" });
    return [innerWidth * 0.75, row.getBoundingClientRect().bottom - 30];
  });
  // The taps bring their own times, so they are a double tap however long the check between them takes.
  const devtools = await page.context().newCDPSession(page);
  const tapAt = async (timestamp: number) => {
    const touchPoints = [{ x: spot[0], y: spot[1] }];
    await devtools.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints, timestamp });
    await devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [], timestamp });
  };
  const first = Date.now() / 1000;
  await tapAt(first);
  await last.getByRole("button", { name: "Allow", disabled: false }).waitFor();
  assert.equal(await page.evaluate(([x, y]) => document.elementFromPoint(x, y).textContent, spot), "Allow");
  await tapAt(first + 0.4);
  await button(last, "Deny").tap();
  await sees(last, "Denied by admin");
});

browserTest("a card that is pushed aside by one that grows takes no press", async () => {
  const { client } = await ready();
  await client.file({ title: "Above", arguments: { n: 1 } });
  await client.file({ title: "Below" });
  const { page } = await visit();
  await card(page, "Below").getByRole("button", { name: "Allow", disabled: false }).evaluate(async (allow) => {
    [...document.querySelectorAll("button")].find((it) => it.textContent === "Edit").click();
    await new Promise((resolve) => setTimeout(resolve));
    allow.click();
  });
  await button(card(page, "Below"), "Deny").tap();
  await sees(card(page, "Below"), "Denied by admin");
});

browserTest("an optional check box that is left alone is left out, and a required one is a no", async () => {
  const schema = { properties: { gift: { type: "boolean" }, rush: { type: "boolean" } }, required: ["rush"] };
  const { client, id, shown } = await cardOf({ kind: "form", schema });
  await button(shown, "Submit").tap();
  assert.deepEqual((await client.request(id, { wait: 60 })).answer, { values: { rush: false } });
});

browserTest("whoever logs in after another's login has ended gets none of their cards or drafts", async () => {
  const server = await idleServer();
  const [first, second] = [await addPerson(server, ["desk"]), await addPerson(server, ["desk"])];
  await server.client.file({ title: "For both", to: ["desk"] });
  await server.client.file({ title: "Only for the first", to: [first.name] });
  await using profile = await openProfile(server, { token: first.token });
  const { page, context } = profile;
  await card(page, "For both").getByLabel("Reason").fill("a private thought");
  await context.clearCookies();
  await server.client.resolve((await server.client.file({ title: "News", to: ["desk"] })).id, { decision: "deny" });
  await sees(page, "Your login has ended");

  const drawn: string[] = [];
  await page.exposeFunction("record", (text) => drawn.push(text));
  await page.evaluate(`new MutationObserver(() => record(document.body.textContent))
    .observe(document.body, { childList: true, subtree: true })`);
  await page.getByLabel("Token").fill(second.token);
  await button(page, "Log in").click();
  assert.equal(await card(page, "For both").getByLabel("Reason").inputValue(), "");
  assert.doesNotMatch(drawn.join() + await page.evaluate("JSON.stringify(sessionStorage)"), /the first|private/);
});
