import assert from "node:assert/strict";
import {
  assertAccessible,
  browserTest,
  button,
  card,
  PHONE,
  sees,
  sharedBrowser,
  showView,
} from "../../support/browser.ts";
import { fakeModel, httpError } from "../../support/fake-model.ts";
import { textOf, writeFiles } from "../../support/files.ts";
import { ALLOW, call, calls, say, shell } from "../../support/script.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";
import { sharedServer } from "../shared-server.ts";

const sharedModel = shared(() => fakeModel());
const idleServer = sharedServer(async () => ({
  config: `${(await sharedModel()).config()}\n[limits]\ncommands = 1\n`,
  env: { HOLDPOINT_RETRY_DELAYS: "600" },
}));
const openProfile = sharedBrowser();
const sharedDesk = shared(async () => openProfile(await idleServer()));

const BYPASS = { approval_mode: "bypass-approvals" };

/** The admin's one window, at `hash`. */
async function deskAt(hash: string) {
  const { page } = await sharedDesk();
  await page.keyboard.press("Escape");
  await showView(page, hash);
  return page;
}

/** Changes every reply, since the page asks again every few seconds. */
async function serverSays(page, fields: object) {
  await page.route("**/v1/server", async (route) => {
    await route.fulfill({ json: { ...await (await route.fetch()).json(), ...fields } });
  });
  return { [Symbol.asyncDispose]: () => page.unrouteAll({ behavior: "wait" }) };
}

const link = (page, name: string) => page.getByRole("link", { name, exact: true });
const acceptNext = (page) => page.once("dialog", (dialog) => dialog.accept());
const statuses = async (server, session) => (await server.client.turns(session.id)).items.map((it) => it.status);

browserTest(
  "sessions are listed waiting first and then by last use, under their task, and can be searched",
  async () => {
    const server = await idleServer();
    await (await server.session([calls(shell("true"))])).prompt("Listed and waiting");
    const used = await server.session([say("ok")]);
    await server.session([], { title: "Listed and unused" });
    await used.prompt("Listed and used last");
    const page = await deskAt("#/inbox");
    const names = () => page.locator(".sessions .lines > span").allTextContents();
    const search = page.getByLabel("Search sessions");
    await search.fill("listed AND");
    await until("three are listed", async () => (await names()).join().match(/Listed/g)?.length === 3);
    await until("no other is listed", async () => (await names()).length === 3);
    assert.deepEqual(await names(), ["Listed and waiting", "Listed and used last", "Listed and unused"]);
    await search.fill("100% & more");
    await sees(page, "None matches.");
    await search.fill("");
  },
);

browserTest("Show older sessions puts the focus on the first of them", async () => {
  const server = await idleServer();
  for (let n = 0; n <= 50; n++) await server.session([], { title: `Paged ${n}` });
  const page = await deskAt("#/inbox");
  await Promise.all([page.waitForResponse(/q=Paged/), page.getByLabel("Search sessions").fill("Paged")]);
  await sees(page, "Paged 50");
  await button(page, "Show older sessions").press("Enter");
  await sees(page.locator("a:focus"), "Paged 0");
  await page.getByLabel("Search sessions").fill("");
});

browserTest("steering shows as unread, also after a reload, until the model reads it in the same turn", async () => {
  const server = await idleServer();
  const model = await sharedModel();
  model.replies.push(calls(shell("true")));
  const session = await server.session();
  await session.prompt();
  const page = await deskAt(`#/sessions/${session.id}`);
  await card(page, "true").waitFor();
  await page.getByLabel("Prompt").fill("Use tabs");
  await button(page, "Steer").click();
  await sees(page.locator(".unread"), "Use tabs");
  await page.reload();
  await sees(page.locator(".unread"), "Use tabs");
  await session.answer(ALLOW);
  await sees(page.locator(".prompt:not(.unread)"), "Use tabs");
  await page.locator(".unread").waitFor({ state: "detached" });
  await session.ended();
  assert.match(JSON.stringify(model.requests.at(-1).body), /Use tabs/);
  assert.deepEqual(await statuses(server, session), ["completed"]);
});

browserTest("a double click on Cancel leaves the prompt that was queued", async () => {
  const server = await idleServer();
  const session = await server.session([calls(shell("echo first")), calls(shell("echo second"))]);
  await session.prompt();
  const page = await deskAt(`#/sessions/${session.id}`);
  await card(page, "echo first").waitFor();
  await page.getByLabel("Prompt").fill("Next");
  await button(page, "Queue").click();
  await button(page, "Remove").waitFor();
  await button(page, "Cancel").dblclick({ delay: 100 });
  await card(page, "echo second").waitFor();
  assert.deepEqual(await statuses(server, session), ["cancelled", "waiting"]);
});

browserTest("Changes shows each turn's diff, says why a revert is refused, and reverts", async () => {
  const server = await idleServer();
  const write = (content) => calls(call("write_file", { path: "notes.txt", content }));
  const session = await server.session([write("one\n"), say("ok"), write("two\n"), say("ok")], BYPASS);
  await session.prompt("Write one");
  await session.prompt("Write two");
  const page = await deskAt(`#/sessions/${session.id}`);
  await link(page, "Changes").click();
  const [first, second] = ["Write one", "Write two"].map((name) => page.getByRole("region", { name }));
  await sees(second, "-one");
  await button(first, "Revert").click();
  await button(first, "Revert 1 file").click();
  await sees(first.getByRole("alert"), "notes.txt");
  await button(first, "Revert 1 file").click({ trial: true }); // Waits until it is enabled again.
  await assertAccessible(page);
  await button(first, "Cancel").click();
  await button(second, "Revert").click();
  await button(second, "Revert 1 file").click();
  await sees(second, "Reverted");
  assert.equal(textOf(server.workspace, "notes.txt"), "one\n");
  await button(page, "All together").click();
  await sees(page, "+one");
  await link(page, "Conversation").click();
  await sees(page, "changes to files were reverted");
});

browserTest("a background process shows its output as it comes, and Stop ends it", async () => {
  const server = await idleServer();
  const command = "until [ -e serve ]; do sleep 0.1; done; echo $((8000 + 80)); sleep 120";
  const session = await server.session([calls(shell(command, { background: true }))], BYPASS);
  await session.prompt();
  const page = await deskAt(`#/sessions/${session.id}`);
  await link(page, "Processes (1)").click();
  await sees(page, "No output.");
  writeFiles(server.workspace, { serve: "" });
  await sees(page.locator(".output"), "8080");
  await assertAccessible(page);
  await button(page, "Stop").click();
  await sees(page, "Stopped");
  assert.equal((await server.http("GET", `${session.path}/processes`)).json.items[0].status, "stopped");
});

browserTest("usage is shown against the budget that Settings sets", async () => {
  const server = await idleServer();
  const session = await server.session();
  await session.prompt();
  const page = await deskAt(`#/sessions/${session.id}`);
  await sees(page, "110 tokens");
  await button(page, "Settings").click();
  await page.getByLabel("Budget in tokens").fill("lots");
  await button(page, "Save").click();
  await sees(page.getByRole("alert"), "A budget must be a number above 0");
  await page.getByLabel("Budget in tokens").fill("2,000");
  await page.getByLabel("Mode", { exact: true }).selectOption("sandboxed");
  await sees(page, "so commands wait too");
  await button(page, "Save").click();
  await sees(page, "110 of 2K tokens");
  const { json } = await server.http("GET", session.path);
  assert.partialDeepStrictEqual(json, { budget: { tokens: 2000 }, approval_mode: "sandboxed" });
});

browserTest("a turn that waits for a slot says so, also after a reload, until it goes on", async () => {
  const server = await idleServer();
  const busy = await server.session([calls(shell("sleep 120"))], BYPASS);
  await busy.send();
  await busy.event("tool_started");
  const session = await server.session([calls(shell("true")), say("had its slot")], BYPASS);
  const page = await deskAt(`#/sessions/${session.id}`);
  await sees(page, "No messages yet");
  await session.send();
  const { message } = (await session.event("turn_delayed")).data.waiting_for;
  await sees(page, `Delayed. ${message}`);
  await page.reload();
  await sees(page, `Delayed. ${message}`);
  await busy.cancel();
  await sees(page, "had its slot");
});

browserTest("on a phone, a turn that waits to retry says why and leaves room to type", async () => {
  const server = await idleServer();
  (await sharedModel()).replies.push(httpError(503, "overloaded today"));
  const session = await server.session();
  await session.send();
  await session.event("provider_retry");
  await using phone = await openProfile(server, PHONE);
  await phone.go(`#/sessions/${session.id}`);
  await sees(phone.page, /overloaded today.*Trying again \(1 of 1\) in \d+ min/);
  assert.ok((await phone.page.getByLabel("Prompt").boundingBox()).width > 300);
  await session.cancel();
});

browserTest("a new session runs the model that its form showed, though the default has changed", async () => {
  const server = await idleServer();
  const page = await deskAt("#/inbox");
  await using _asBeforeRestart = await serverSays(page, { model: "demo" });
  await link(page, "New session").click();
  await until("the old default shows", async () => await page.getByLabel("Model").inputValue() === "demo");
  await button(page, "Create session").click();
  await sees(page, "No messages yet");
  assert.equal((await server.http("GET", `/v1/sessions/${page.url().split("/").at(-1)}`)).json.model, "demo");
});

browserTest("with no model, a new session says how to set one up, and Ollama does not count as set up", async () => {
  const page = await deskAt("#/inbox");
  await using _freshInstall = await serverSays(page, { model: null, providers: ["ollama"] });
  await link(page, "New session").click();
  await sees(page, "ANTHROPIC_API_KEY");
  await sees(page, "No provider is set up yet.");
});

browserTest("an admin adds a person, whose link logs in a member who has no admin's pages", async () => {
  const server = await idleServer();
  const page = await deskAt("#/people");
  await button(page, "Add a person").click();
  await page.getByLabel("Name").fill("auditor");
  await page.getByLabel("Groups").fill("finance, legal");
  await assertAccessible(page);
  await button(page, "Add").click();
  const [, token] = (await page.locator("dialog pre").textContent()).split("#token=");
  await button(page, "Close").click();
  await sees(page, "In finance, legal");

  await using member = await openProfile(server, { token });
  await link(member.page, "Devices").click();
  await sees(member.page, "You are auditor");
  await sees(member.page, "Your groups: finance, legal");
  assert.equal(await link(member.page, "People").count(), 0);
  await button(member.page, "Show QR code").click();
  await sees(member.page, "phone (inbox)");

  await button(page, "Edit auditor").click();
  acceptNext(page);
  await button(page, "Remove").click();
  await sees(member.page, "Your login has ended");
});

browserTest("a script's token is made on the page, shows its last use, and is revoked only after a yes", async () => {
  const server = await idleServer();
  const page = await deskAt("#/connections");
  await page.getByLabel("Name").fill("deploy");
  await button(page, "Make a token").click();
  const [, token] = /HOLDPOINT_TOKEN=(\S+)/.exec(await page.getByText("export HOLDPOINT_URL").textContent());
  const use = async () => (await server.http("GET", "/v1/me", undefined, { Authorization: `Bearer ${token}` })).status;
  await sees(page, "Never used");
  await assertAccessible(page);
  page.once("dialog", (dialog) => dialog.dismiss());
  await button(page, "Revoke: deploy (service)").click();
  assert.equal(await use(), 200);
  await page.reload();
  await sees(page, "Last used");
  acceptNext(page);
  await button(page, "Revoke: deploy (service)").click();
  await sees(page, "No program has a token.");
  assert.equal(await use(), 401);
});

browserTest("pairing refuses an empty name and what is no address, and the message goes with its cause", async () => {
  await idleServer();
  const page = await deskAt("#/devices");
  await page.getByLabel("Name").fill(" ");
  await page.getByLabel("Address").fill("not a url");
  await button(page, "Show QR code").click();
  await sees(page.getByRole("alert"), "Give the phone a name.");
  await page.getByLabel("Name").fill("pocket");
  await page.getByRole("alert").waitFor({ state: "detached" });
  await button(page, "Show QR code").click();
  await sees(page.getByRole("alert"), "The address must be like");
});

browserTest("a pairing link asks before it replaces a login, and other tabs follow", async () => {
  const server = await idleServer();
  const { token } = await server.client.createToken({ name: "tablet", scope: "inbox" });
  await using desk = await openProfile(server);
  const other = await desk.open();
  await sees(other, "Logged in as admin");
  const asked = desk.page.waitForEvent("dialog");
  await desk.go(`#token=${token}`);
  assert.match((await asked).message(), /logged in as admin/);
  await (await asked).accept();
  await sees(desk.page, "Logged in as tablet");
  await sees(other, "Logged in as tablet");
});

browserTest("a call that fails as the page loads is tried again", async () => {
  await idleServer();
  const page = await deskAt("#/inbox");
  const address = page.url();
  await page.goto("about:blank");
  await page.route("**/v1/me", (route) => route.abort(), { times: 1 });
  await page.goto(address);
  await sees(page, "Logged in as admin");
});
