import assert from "node:assert/strict";
import { join } from "node:path";
import { assertAccessible, browserTest, button, card, PHONE, sees, sharedBrowser } from "../../support/browser.ts";
import { exists, writeFiles } from "../../support/files.ts";
import { ALLOW, call, calls, DENY, say, shell } from "../../support/script.ts";
import { addPerson } from "../../support/team.ts";
import { until } from "../../support/wait.ts";
import { sharedServer } from "../shared-server.ts";
import { sharedPage } from "./shared-page.ts";

const idleServer = sharedServer(() => ({ config: 'sandbox = "off"' }));
const openProfile = sharedBrowser();
const { ready, visit } = sharedPage(idleServer, openProfile);

/** A new session that waits on the requests of these calls. */
async function waiting(server, ...made) {
  const session = await server.session([calls(...made), say("done")]);
  await session.prompt();
  return session;
}

async function firstResult(session) {
  await session.ended();
  return (await session.calls())[0].result;
}

const focusedName = (page) => page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent");

browserTest("a long inbox comes as rows, and keys move through it without answering", async () => {
  const server = await ready();
  for (let n = 0; n < 6; n++) await server.client.file({ title: `Job ${n}`, thread: `thread ${n}` });
  const { page } = await visit();
  await card(page, "Job 5").waitFor();
  assert.equal(await button(page, "Allow").count(), 1);
  await assertAccessible(page);
  for (const key of ["j", "j", "j", "k", "y", "a", "Space", "Enter", "Enter"]) await page.keyboard.press(key);
  assert.equal(await focusedName(page), "Approval needed: Job 1");
  assert.equal((await server.client.inbox()).items.length, 6);

  await button(card(page, "Job 1"), "Deny").click();
  await button(card(page, "Job 2"), "Allow").waitFor();
  assert.equal(await focusedName(page), "Approval needed: Job 2");
});

browserTest("a row gives the agent's words without their marks of bold", async () => {
  const server = await ready();
  const text = "This is **safe** for **/dist/**.";
  await (await server.session([{ text, ...calls(shell("true")) }])).prompt();
  const { page } = await visit();
  await button(page, "Fold").click();
  await sees(page.locator(".folded"), "This is safe for **/dist/**.");
});

browserTest("a search narrows the inbox, and Deny all denies only what it found in that session", async () => {
  const server = await ready();
  for (const title of ["Drop users", "Drop orders", "Back up"]) await server.client.file({ title, thread: "nightly" });
  await server.client.file({ title: "Drop cache", thread: "other" });
  const { page } = await visit();
  await page.getByLabel("Search requests").fill("DROP");
  await sees(page, "The filter hides 1 of 4.");
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Deny all 2").click();
  await sees(card(page, "Drop orders"), "Denied by admin");
  assert.deepEqual((await server.client.inbox()).items.map(({ title }) => title), ["Back up", "Drop cache"]);
});

browserTest("a vote is shown with who is still needed, and is then not among the voter's own", async () => {
  const server = await idleServer();
  const voter = await addPerson(server, ["finance"]);
  await addPerson(server, ["finance"]);
  await server.client.file({ title: "Pay the invoice", to: ["finance"], quorum: 2 });
  await using profile = await openProfile(server, { token: voter.token });
  const { page } = profile;
  await button(card(page, "Needs 2 of finance"), "Allow").click();
  await sees(card(page, "Needs 1 more of finance"), "Your vote is counted");
  await page.getByLabel("Whose").selectOption("Mine");
  await sees(page, "The filter hides 1 of 1.");
});

browserTest("a card says the task and the agent's reason, and can allow a pattern for the session", async () => {
  const server = await ready();
  const session = await server.session([{ text: "I need the list.", ...calls(shell("ls -l")) }, say("done")]);
  const [{ id, detail }] = (await session.prompt("Tidy the folder")).open_requests;
  const profile = await visit();
  const asked = card(profile.page, "ls -l");
  await sees(asked, "Task Tidy the folder");
  await sees(asked, "The agent says I need the list.");
  await asked.getByLabel("Run this exact command").check();
  await asked.getByLabel(`Allow ${detail.patterns[0]} for this session`).check();
  assert.equal(await asked.getByRole("checkbox", { checked: true }).count(), 1);
  await button(asked, "Allow").click();
  assert.equal((await server.client.request(id, { wait: 60 })).answer.pattern, detail.patterns[0]);
});

browserTest("Edit keeps the focus, and the closed card names the edit and says that it failed", async () => {
  const server = await ready();
  await waiting(server, shell("echo proposed"));
  const { page } = await visit();
  await button(page, "Edit").press("Enter");
  assert.equal(await focusedName(page), "Discard edit");
  await page.getByLabel("command", { exact: true }).fill("exit 3");
  await button(page, "Allow").click();
  await sees(card(page, "Run exit 3"), "It ran, and failed with exit code 3.");
});

browserTest("a closed card names the folder and the access that were given, not those asked for", async () => {
  const server = await ready();
  writeFiles(server.folder.path, { "wanted/a": "", "given/a": "" });
  const [wanted, given] = ["wanted", "given"].map((name) => join(server.folder.path, name));
  await waiting(server, call("request_directory", { path: wanted, writable: true, reason: "To fix it" }));
  const { page } = await visit();
  await page.getByLabel("Folder", { exact: true }).fill(given);
  await page.getByLabel("Writable").uncheck();
  await button(page, "Allow").click();
  await page.getByRole("heading", { name: `Read ${given}`, exact: true }).waitFor();
});

browserTest("allowing for the session warns while another card of it has an edit", async () => {
  const server = await ready();
  await waiting(server, shell("touch twice"), shell("touch twice"));
  const { page } = await visit();
  const [first, second] = [0, 1].map((at) => page.getByRole("article").nth(at));
  await button(second, "Edit").click();
  await second.getByLabel("command", { exact: true }).fill("touch other");
  await first.getByLabel("Run this exact command").check();
  const warning = page.waitForEvent("dialog").then((dialog) => dialog.dismiss().then(() => dialog.message()));
  await button(first, "Allow").click();
  assert.match(await warning, /without your edit/);
  assert.equal((await server.client.inbox()).items.length, 2);
  assert.ok(!exists(server.workspace, "twice"));
});

const CITIES = { question: "Where?", options: ["Paris, France", "Rome"] };
const REPLIES = {
  "typed text goes with the option that is tapped": {
    async reply(page) {
      await page.getByLabel("Your own answer").fill("in May");
      await button(page, "Rome").click();
    },
    told: /^{"answer":"Rome: in May"}$/,
  },
  "choices that have commas stay apart": {
    multi: true,
    async reply(page) {
      for (const city of CITIES.options) await page.getByLabel(city).check();
      await button(page, "Answer").click();
    },
    told: /^{"answer":"\\"Paris, France\\", \\"Rome\\""}$/,
  },
  "none of several options can be chosen": {
    multi: true,
    async reply(page) {
      await page.getByLabel("None of these").check();
      await button(page, "Answer").click();
    },
    told: /^{"answer":"None of these"}$/,
  },
  "declining can give a reason": {
    async reply(page) {
      await page.getByLabel("Reason to decline").fill("ask the team");
      await button(page, "Decline").click();
    },
    told: /not answered.*ask the team/,
  },
};

for (const [name, { multi, reply, told }] of Object.entries(REPLIES)) {
  browserTest(`in a question, ${name}`, async () => {
    const server = await ready();
    const session = await waiting(server, call("ask_user", { ...CITIES, multi }));
    const profile = await visit();
    await reply(profile.page);
    assert.match(await firstResult(session), told);
  });
}

browserTest("an answer that is sent again after a lost reply is not called late", async () => {
  const server = await idleServer();
  await server.client.file({ title: "Send twice" });
  await using profile = await openProfile(server);
  const { page } = profile;
  await page.route(/v1\/inbox\/events/, () => {});
  await page.reload();
  await page.route("**/resolve", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, "Allow").click();
  await sees(page.getByRole("alert"), "cannot be reached");
  await button(page, "Allow").click();
  await sees(card(page, "Send twice"), /^Allowed by admin on the web$/);
});

browserTest("a card shows hidden characters in its code, and an empty new file adds no lines", async () => {
  const server = await ready();
  await server.client.file({ title: "Look", body: "```\nrm\u200b -r\n```" });
  await waiting(server, call("write_file", { path: "empty.txt", content: "" }));
  const profile = await visit();
  await sees(card(profile.page, "Look"), "U+200B");
  assert.match(await card(profile.page, "empty.txt").locator(".file").textContent(), /new empty file\+0−0$/);
});

browserTest("the time that a request has left counts down", async () => {
  const server = await ready();
  await server.client.file({ title: "Hurry", timeout_seconds: 55 });
  const profile = await visit();
  const left = card(profile.page, "Hurry").getByText(/expires in \d+ s/);
  const seen = new Set();
  await until("it has counted twice", async () => seen.add(await left.textContent()).size > 2);
});

browserTest("refusing notifications is acknowledged, and the focus stays in the inbox", async () => {
  await using profile = await openProfile(await idleServer(), { whole: true, permissions: ["notifications"] });
  const { page } = profile;
  await button(page, "Notify me").focus();
  await page.evaluate(`Object.defineProperty(Notification, "permission", { value: "denied" });
    Notification.requestPermission = () => Promise.resolve("denied"); null`);
  await page.keyboard.press("Enter");
  await sees(page.getByRole("alert"), "Notifications stay off");
  assert.ok(await page.evaluate(`document.querySelector("main").contains(document.activeElement)`));
});

browserTest("History says who decided what, when and where, and exports what the filter finds", async () => {
  const server = await ready();
  const { client } = server;
  const edited = await client.file({ title: "Refund", tool: "refund", arguments: { amount: 90 }, thread: "=ledger" });
  await client.resolve(edited.id, { ...ALLOW, arguments: { amount: 12 } });
  await client.resolve((await client.file({ title: "Close the books", thread: "=ledger" })).id, DENY);
  const { page } = await visit();
  await page.getByRole("heading", { name: "Inbox" }).waitFor();
  await page.getByRole("link", { name: "History" }).click();
  await page.getByRole("heading", { name: "History" }).waitFor();
  await page.getByLabel("Search requests").fill("ledger");
  await page.locator("summary", { hasText: "Refund" }).click();
  await sees(page, "Allowed with an edit by admin through the API");
  await sees(page.locator(".edit-sides"), "Allowed instead");
  assert.match(
    await page.locator(".edit-sides").innerText(),
    /Proposed\s+amount\s+90\s+Allowed instead\s+amount\s+12/i,
  );
  await assertAccessible(page);

  await page.getByLabel("Result").selectOption("Denied");
  await page.getByText("Allowed with an edit").waitFor({ state: "detached" });
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export CSV").click()]);
  const [, ...rows] = Deno.readTextFileSync(await download.path()).trim().split("\r\n");
  assert.equal(rows.length, 1);
  assert.match(rows[0], /^"20[^"]+Z","denied","Close the books","admin","api",.*"'=ledger"/);
});

browserTest("History lists the calls that ran without asking", async () => {
  const server = await ready();
  const script = [calls(shell("echo unasked")), say("done")];
  await (await server.session(script, { approval_mode: "bypass-approvals" })).prompt();
  const profile = await visit();
  await profile.page.getByRole("heading", { name: "Inbox" }).waitFor();
  await profile.go("#/history");
  await profile.page.getByLabel("Result").selectOption("Ran without asking");
  await sees(profile.page.locator("summary", { hasText: "run_shell echo unasked" }), "Allowed by rule");
});

browserTest("a phone's History opens on its own decisions", async () => {
  const server = await idleServer();
  const { client } = server;
  await client.resolve((await client.file({ title: "From the desk" })).id, ALLOW);
  await client.file({ title: "From the pocket" });
  const { token } = await client.createToken({ name: "pocket", scope: "inbox" });
  await using phone = await openProfile(server, { ...PHONE, token, colorScheme: "dark" });
  const { page } = phone;
  await button(page, "Allow").tap();
  await sees(page, "Allowed by pocket");
  await phone.go("#/history");
  await sees(page.locator("summary"), "From the pocket");
  assert.equal(await page.locator("summary").count(), 1);
  await assertAccessible(page);
});
