import assert from "node:assert/strict";
import { assertAccessible, browserTest, button, card, PHONE, sees, sharedBrowser } from "../../support/browser.ts";
import { ALLOW, calls, say, shell } from "../../support/script.ts";
import { addPerson } from "../../support/team.ts";
import { sharedServer } from "../shared-server.ts";
import { sharedPage } from "./shared-page.ts";

const CONFIG = `[[approvals]]
match = ["run_shell"]
to = ["ops"]
`;
const idleServer = sharedServer(() => ({ config: CONFIG }));
const openProfile = sharedBrowser();
const { ready, visit } = sharedPage(idleServer, openProfile, { ...PHONE, timezoneId: "Asia/Tokyo" });

const BOOKING = {
  kind: "form",
  title: "Book it",
  schema: {
    properties: {
      amt: { type: "number", title: "Refund amount", maximum: 90 },
      mail: { type: "string", title: "Receipt to", format: "email" },
      day: { type: "string", title: "Day", format: "date" },
      at: { type: "string", title: "Call at", format: "date-time" },
      tier: { type: "string", title: "Tier", enum: ["gold", "tin"] },
    },
    required: ["amt", "day"],
  },
};

browserTest("a form shows every error at its field, by its label, and an optional choice can be cleared", async () => {
  const { client } = await ready();
  const { id } = await client.file(BOOKING);
  const form = card((await visit()).page, "Book it");
  const field = (name: string) => form.getByLabel(name, { exact: true });
  await field("Refund amount").fill("120");
  await field("Receipt to").fill("nobody");
  await field("gold").check();
  await button(form, "Submit").tap();
  await sees(form, "Day is required");
  assert.deepEqual(await form.locator(".field [role=alert]").allTextContents(), [
    "Refund amount must be at most 90.",
    "Receipt to must be an email address.",
    "Day is required.",
  ]);
  assert.equal(await form.locator(":focus").getAttribute("name"), "amt");
  const types = await form.locator(".field input").evaluateAll((all) => all.map(({ type }) => type));
  assert.deepEqual(types, ["number", "email", "date", "datetime-local"]);
  await assertAccessible(form.page());

  await field("Refund amount").fill("12.5");
  await field("Receipt to").fill("");
  await field("Day").fill("2030-02-01");
  await field("Call at").fill("2030-02-01T09:30");
  assert.equal(await form.getByRole("alert").count(), 0);
  await button(form, "Clear Tier").tap();
  await button(form, "Submit").tap();
  const values = { amt: 12.5, day: "2030-02-01", at: "2030-02-01T00:30:00.000Z" };
  assert.deepEqual((await client.request(id, { wait: 60 })).answer, { values });
});

browserTest("half a number in an optional field is an error, and is not left out", async () => {
  const { client } = await ready();
  await client.file({ kind: "form", title: "Tip?", schema: { properties: { tip: { type: "number", title: "Tip" } } } });
  const form = card((await visit()).page, "Tip?");
  await form.getByLabel("Tip", { exact: true }).pressSequentially("1e");
  await button(form, "Submit").tap();
  await sees(form, "Tip must be a number.");
});

browserTest("arguments are labelled values, in which text cannot pass for anything else", async () => {
  const { client } = await ready();
  const given = { n: 5, text: "5", none: null, word: "null", "": "", "to ": { tags: ["a\u200bb", []] } };
  await client.file({ title: "Send", arguments: given });
  const shown = card((await visit()).page, "Send");
  await sees(shown, "U+200B");
  assert.deepEqual(await shown.locator("dt").allTextContents(), ["n", "text", "none", "word", '""', '"to "', "tags"]);
  const values = await shown.locator("dd .exact").allTextContents();
  assert.deepEqual(values, ["5", '"5"', "null", '"null"', '""', "aU+200Bb", "[]"]);
  await assertAccessible(shown.page());
});

browserTest("a card names who can still allow and all who did, and tells the others why they cannot", async () => {
  const server = await ready();
  const [asker, ana, ben] = [await addPerson(server), await addPerson(server), await addPerson(server)];
  const { id } = await asker.client.file({ title: "Pay", to: [asker.name, ana.name, ben.name], quorum: 2 });
  const withholds = async (page, why: string) => {
    await sees(card(page, "Pay"), why);
    await sees(page, "0 for you to answer · 1 waiting for others");
    assert.equal(await button(page, "Allow").count(), 0);
  };
  await using own = await openProfile(server, { token: asker.token });
  await withholds(own.page, `asked by you or for you, so your yes would not count. It waits for ${ana.name} and`);
  await own.go("#/history");
  await using voter = await openProfile(server, { token: ana.token });
  await button(card(voter.page, `Needs ${ana.name} and ${ben.name}`), "Allow").click();
  await withholds(voter.page, `Your vote is counted. It waits for ${ben.name}.`);
  await using admin = await openProfile(server);
  await withholds(admin.page, "This login belongs to no person");
  await ben.client.resolve(id, ALLOW);
  await sees(voter.page, `Allowed by ${ana.name} and ${ben.name}`);
});

browserTest("an approver is told whose agent asks, and gets no link to its session", async () => {
  const server = await idleServer();
  const [owner, approver] = [await addPerson(server, ["ops"]), await addPerson(server, ["ops"])];
  const script = [calls(shell("make deploy")), say("done")];
  const { id } = await owner.client.createSession({ script, workspace: owner.folder });
  await owner.client.prompt(id, { prompt: "Ship" });
  await using profile = await openProfile(server, { token: approver.token });
  const asked = card(profile.page, "make deploy");
  await sees(asked, `Agent of ${owner.name}`);
  await sees(asked, `Who can allow ${approver.name}`);
  assert.equal(await asked.getByRole("link").count(), 0);
  const fetched = await profile.page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)");
  assert.deepEqual(fetched.filter((url) => url.includes(id)), []);
});
