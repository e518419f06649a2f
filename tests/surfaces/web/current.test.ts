import assert from "node:assert/strict";
import { browserTest, button, card, sees, sharedBrowser } from "../../support/browser.ts";
import { addMember, withNewToken } from "../../support/members.ts";
import { ALLOW, calls, say, shell } from "../../support/script.ts";
import { shared } from "../../support/shared.ts";
import { mockTelegram, TELEGRAM_TOKEN } from "../../notify/chat/mock-telegram.ts";
import { sharedServer } from "../shared-server.ts";

const telegram = shared(mockTelegram);
const idleServer = sharedServer(async () => ({
  config: `telegram = { api_url = "${(await telegram()).url}" }`,
  env: { TELEGRAM_TOKEN },
}));
const openProfile = sharedBrowser();

const patch = (server, name, body) => server.http("PATCH", `/v1/people/${name}`, body);
const places = async (page) => await page.getByRole("navigation").getByRole("link").allTextContents();

browserTest("every open action is followed to its end, and no change makes the page read the inbox again", async () => {
  const server = await idleServer();
  await using desk = await openProfile(server);
  const { page } = desk;
  const slow = await server.client.file({ title: "Slow deploy" });
  await card(page, "Slow deploy").waitFor();
  const reads = [];
  page.on("request", (it) => /v1\/inbox(\?|\/events)/.test(it.url()) && reads.push(it.url()));
  await server.client.resolve(slow.id, ALLOW);
  await server.http("POST", `/v1/inbox/${slow.id}/claim`, { claimant: "a" });
  await sees(card(page, "Slow deploy"), "has not reported back");
  for (let n = 0; n < 6; n++) {
    await server.client.resolve((await server.client.file({ title: `Quick ${n}` })).id, ALLOW);
  }
  await server.http("POST", `/v1/inbox/${slow.id}/outcome`, { claimant: "a", status: "failed", result: "no disk" });
  await sees(card(page, "Slow deploy"), "no disk");
  assert.deepEqual(reads, []);
});

browserTest("behind a proxy that holds streams back, the inbox polls, and reads only what has changed", async () => {
  const server = await idleServer();
  await using desk = await openProfile(server);
  const { page } = desk;
  await page.clock.install();
  await page.route("**/v1/inbox/events", (route) => {
    if (route.request().headers().accept !== "text/event-stream") return route.continue();
  });
  await Promise.all([page.waitForRequest("**/v1/inbox/events"), page.reload()]);
  const held = await server.client.file({ title: "Held back" });
  const polling = page.waitForRequest(/events\?cursor=/);
  await page.clock.fastForward(5000);
  await card(page, "Held back").waitFor();
  await polling;

  const replies: Promise<string>[] = [];
  page.on("response", (it) => it.url().includes("/v1/inbox") && replies.push(it.text().catch(() => "")));
  const { id } = await server.client.file({ title: "Polled for" });
  await card(page, "Polled for").waitFor();
  await server.client.resolve(id, ALLOW);
  await sees(card(page, "Polled for"), "Allowed by admin");
  const read = (await Promise.all(replies)).join();
  assert.deepEqual([read.includes(id), read.includes(held.id)], [true, false]);
});

browserTest("an approver has Inbox and History alone, and the page follows their groups and folders", async () => {
  const server = await idleServer();
  await server.http("POST", "/v1/people", { name: "approver" });
  await addMember(server, ["late"]);
  await server.client.file({ title: "For the late group", to: ["late"] });
  await using own = await openProfile(server, { token: (await withNewToken(server, "approver")).token });
  await sees(own.page, "Nothing is waiting");
  assert.deepEqual(await places(own.page), ["Inbox", "History", "Devices"]);

  await own.go("#/devices");
  await patch(server, "approver", { groups: ["late"], folders: [server.workspace] });
  await sees(own.page, "Your groups: late");
  await sees(own.page, "1 open");
  await own.page.getByRole("link", { name: "New session" }).waitFor();
  await button(own.page, "Link Telegram").click();
  await sees(own.page, /^([\da-f]{4}-){3}[\da-f]{4}$/);
});

browserTest("a grant shows in the open list of grants", async () => {
  const server = await idleServer();
  const session = await server.session([calls(shell("echo granted")), say("done")]);
  await session.prompt();
  await using desk = await openProfile(server);
  await desk.go(`#/sessions/${session.id}`);
  await button(desk.page, "Grants").click();
  await sees(desk.page, "Nothing is granted.");
  await session.answer({ ...ALLOW, scope: "session" });
  await sees(desk.page.getByRole("dialog"), "echo granted");
});

browserTest("People saves only what was changed, and refuses in its own words", async () => {
  const server = await idleServer();
  const [ana, ben] = [await addMember(server, ["before"]), await addMember(server)];
  await patch(server, ben.name, { slack: "UTAKEN" });
  await using desk = await openProfile(server);
  const { page } = desk;
  await desk.go("#/people");
  await button(page, `Edit ${ana.name}`).click();
  const refuses = async (label, typed, words) => {
    const field = page.getByRole("dialog").getByLabel(label, { exact: true });
    const before = await field.inputValue();
    await field.fill(typed);
    await button(page, "Save").click();
    await sees(page.getByRole("alert"), words);
    await field.fill(before);
  };
  await refuses("Groups", "on call", "Write “on-call”");
  await refuses("Groups", "a/b", /^Each of “Groups” must start with a letter/);
  await refuses("Folders", "here", /^“Folders”: here is not an absolute path\.$/);
  await refuses("Slack user id", "UTAKEN", `${ben.name} already has the Slack account UTAKEN.`);

  await patch(server, ana.name, { groups: ["after"] });
  await page.getByLabel("Slack user id").fill("UANA");
  await button(page, "Save").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  const { groups, slack } = (await ana.client.me()).person;
  assert.deepEqual({ groups, slack }, { groups: ["after"], slack: "UANA" });
});

browserTest("a program's token and a revoked link are each refused at the login, with the reason", async () => {
  const server = await idleServer();
  const service = await server.client.createToken({ name: "deploy", scope: "service" });
  const revoked = await server.client.createToken({ name: "lost", scope: "inbox" });
  await server.http("DELETE", `/v1/tokens/${revoked.id}`);
  await using visitor = await openProfile(server, { token: service.token });
  await sees(visitor.page.getByRole("alert"), "scope service, which is for a program");
  assert.deepEqual(await visitor.context.cookies(), []);
  await visitor.go(`#token=${revoked.token}`);
  await sees(visitor.page.getByRole("alert"), "was revoked");
});
