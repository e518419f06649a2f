/** One real server with all three channels: Slack and Telegram are mocks, and ntfy is the real one if it is installed. */
import assert from "node:assert/strict";
import { testNeeding } from "../../support/needs.ts";
import { rowsOf } from "../../support/outbox.ts";
import { ALLOW, calls, DENY, say, shell } from "../../support/script.ts";
import { holdpoint, startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { seenWith } from "../../support/team.ts";
import { until } from "../../support/wait.ts";
import { checkChat } from "../../../src/server/check-chat.ts";
import { loadSettings } from "../../../src/config/settings.ts";
import { mockSlack, SLACK_APP_TOKEN, SLACK_BOT_TOKEN } from "./mock-slack.ts";
import { mockTelegram, TELEGRAM_TOKEN } from "./mock-telegram.ts";
import { pushBytes } from "./ntfy-push.ts";
import { NTFY, startNtfy } from "./ntfy-server.ts";

const PUBLIC_URL = "https://holdpoint.invalid";
const SHARED_CHANNEL = "C0SHARED";
const ENV = { TELEGRAM_TOKEN, SLACK_BOT_TOKEN, SLACK_APP_TOKEN };
const ntfyTest = testNeeding("ntfy", NTFY);

const setup = shared(async () => {
  const resources = new AsyncDisposableStack();
  const telegram = resources.use(mockTelegram());
  const slack = resources.use(mockSlack());
  const ntfy = NTFY ? resources.use(await startNtfy()) : null!;
  const config = `
    public_url = "${PUBLIC_URL}"
    approvers = ["solo"]
    telegram = { api_url = "${telegram.url}" }
    slack = { api_url = "${slack.url}", channel = "${SHARED_CHANNEL}" }
    ${ntfy ? `ntfy = { url = "${ntfy.url}" }` : ""}
    [[approvals]]
    match = ["slow_refund"]
    to = ["first_line"]
    remind_after = 0.3
    escalate_after = 0.6
    escalate_to = ["second_line"]
  `;
  const server = resources.use(await startServer({ process: true, config, env: ENV }));

  let count = 0;
  /** Adds a person who has an account in each of `channels`. */
  async function person(channels: string[], groups: string[] = []) {
    const name = `person${++count}`;
    const all = { telegram: String(1000 + count), slack: `U${count}`, ntfy_topic: name };
    await server.client.createPerson({ name, groups, ...Object.fromEntries(channels.map((it) => [it, all[it]])) });
    return { name, ...all };
  }
  async function file(to: { name: string }[], more = {}) {
    const body = { title: `Request ${++count}.`, ...to.length > 0 && { to: to.map(({ name }) => name) }, ...more };
    const { status, json } = await server.http("POST", "/v1/inbox", body);
    assert.equal(status, 201, JSON.stringify(json));
    return json;
  }
  const stateOf = async ({ id }: { id: string }) => (await server.http("GET", `/v1/inbox/${id}`)).json;
  /** Calls an ntfy button's URL, as a proxy at the public address would. */
  async function tap(url: string, method = "POST") {
    const response = await fetch(url.replace(PUBLIC_URL, server.url), { method });
    return { status: response.status, detail: (await response.json()).detail };
  }
  return Object.assign(resources, { server, telegram, slack, ntfy, person, file, stateOf, tap });
});

Deno.test.afterEach(async () => {
  const { telegram, slack } = await setup();
  telegram.intercept = slack.intercept = () => undefined;
  assert.deepEqual([...telegram.violations.splice(0), ...slack.violations.splice(0)], []);
});

const QUESTION = { kind: "question", questions: [{ question: "Which region?", options: ["Europe", "Asia"] }] };
const MARKUP = "<!channel> <@U1> @everyone *bold* _it_ `code` ``` <b>x</b> &amp; [a](https://example.invalid) /start";

Deno.test("a person alone links Telegram by a code, and allows their agent's command there", async () => {
  const { server, telegram } = await setup();
  await server.client.createPerson({ name: "solo" });
  const { stdout } = await holdpoint(["people", "link", "solo", "--server", server.url], server.env);
  telegram.say("77", ` ${stdout.toUpperCase()}`);
  await telegram.message("77", "This account is linked to solo");

  const session = await server.session([calls(shell('echo "[$TELEGRAM_TOKEN$SLACK_APP_TOKEN]" > seen')), say("done")]);
  const { open_requests: [request] } = await session.prompt("Write the file");
  const message = await telegram.message("77", "> seen");
  assert.match(message.text, /Task:\nWrite the file/);
  assert.deepEqual(telegram.buttons(message), ["Allow", "Deny"]);
  assert.equal(await telegram.press("77", telegram.dataOf(message, "Allow")), "It was allowed by solo.");

  assert.equal((await session.ended()).status, "completed");
  assert.equal(Deno.readTextFileSync(`${server.workspace}/seen`), "[]\n", "a command gets no chat token");
  const { json } = await server.http("GET", `/v1/inbox/${request.id}`);
  assert.partialDeepStrictEqual(json, { surface: "telegram", resolved_by: { person: "solo" } });
  await telegram.message("77", "It was allowed by solo.");
  assert.deepEqual(telegram.buttons(message), []);
});

Deno.test("a link code works once, and never gives one account to two people", async () => {
  const { server, slack, person } = await setup();
  const [linked, newcomer] = [await person(["slack"]), await person([])];
  const { code } = await server.client.createLinkCode(newcomer.name);
  await slack.say(linked.slack, code);
  await slack.message(linked.slack, `already linked to ${linked.name}`);
  await slack.say("UNEW", code);
  await slack.message("UNEW", `is linked to ${newcomer.name}`);
  await slack.say("ULATE", code);
  await slack.message("ULATE", "wrong, used or expired");
});

Deno.test("a member can make a link code only for themselves", async () => {
  const { server, person } = await setup();
  const [{ name }, other] = [await person([]), await person([])];
  const member = seenWith(server, (await server.client.createToken({ name, scope: "member", person: name })).token);
  assert.equal((await member.http("POST", `/v1/people/${name}/link-code`)).status, 201);
  assert.equal((await member.http("POST", `/v1/people/${other.name}/link-code`)).status, 403);
});

Deno.test("a reply in Telegram denies with a reason", async () => {
  const { telegram, person, file, stateOf } = await setup();
  const who = await person(["telegram"]);
  const request = await file([who]);
  telegram.say(who.telegram, "Not on a Friday", await telegram.message(who.telegram, request.title));
  await telegram.message(who.telegram, `denied by ${who.name}: Not on a Friday`);
  assert.deepEqual((await stateOf(request)).answer, { decision: "deny", reason: "Not on a Friday" });
});

Deno.test("a reply in Slack denies with the reason as it was typed, but not in the shared channel", async () => {
  const { slack, person, file, stateOf } = await setup();
  const who = await person(["slack"]);
  const request = await file([who]);
  await slack.say(who.slack, "Looks fine to me", await slack.message(SHARED_CHANNEL, request.title));
  const reason = "a &lt; b &amp; see <http://example.invalid|example.invalid>";
  await slack.say(who.slack, reason, await slack.message(who.slack, request.title));
  await slack.message(SHARED_CHANNEL, "It was denied");
  const answer = { decision: "deny", reason: "a < b & see example.invalid" };
  assert.partialDeepStrictEqual(await stateOf(request), { surface: "slack", answer });
});

Deno.test("a question is answered by an option's button, or by a reply", async () => {
  const { slack, telegram, person, file, stateOf } = await setup();
  const who = await person(["slack", "telegram"]);
  const [pressed, typed] = [await file([who], QUESTION), await file([who], QUESTION)];
  const message = await slack.message(who.slack, pressed.title);
  assert.deepEqual(slack.buttons(message), ["Europe", "Asia", "Deny"]);
  await slack.press(who.slack, message, "Asia");
  telegram.say(who.telegram, "Both", await telegram.message(who.telegram, typed.title));
  await slack.message(who.slack, `answered by ${who.name}: Both`);
  await telegram.message(who.telegram, `answered by ${who.name}: Asia`);
  assert.deepEqual((await stateOf(pressed)).answer, { answers: { q0: "Asia" } });
  assert.deepEqual((await stateOf(typed)).answer, { answers: { q0: "Both" } });
});

Deno.test("a quorum of two is reached across two channels, and a person counts once in both", async () => {
  const { slack, telegram, person, file, stateOf } = await setup();
  const [first, second] = [await person(["telegram", "slack"]), await person(["slack"])];
  const request = await file([first, second], { quorum: 2 });
  const inTelegram = await telegram.message(first.telegram, request.title);
  const inSlack = await slack.message(second.slack, request.title);
  const inChannel = await slack.message(SHARED_CHANNEL, request.title);

  const told = await telegram.press(first.telegram, telegram.dataOf(inTelegram, "Allow"));
  assert.equal(told, `1 of 2 have allowed it: ${first.name}.`);
  await Promise.all([telegram.message(first.telegram, told), slack.message(second.slack, told)]);
  assert.deepEqual(telegram.buttons(inTelegram), []);
  await slack.press(first.slack, inChannel, "Allow");
  assert.match(await slack.notice(first.slack), /has already allowed this/);

  await slack.press(second.slack, inSlack, "Allow");
  await slack.message(SHARED_CHANNEL, `allowed by ${first.name} and ${second.name}`);
  assert.deepEqual(slack.buttons(inChannel), []);
  assert.partialDeepStrictEqual(await stateOf(request), { status: "resolved", answer: ALLOW });
});

Deno.test("a press by a stranger, or by a person whom it is not for, changes nothing", async () => {
  const { slack, telegram, person, file, stateOf } = await setup();
  const [who, other] = [await person(["telegram"]), await person(["telegram", "slack"])];
  const request = await file([who]);
  const message = await telegram.message(who.telegram, request.title);
  assert.match(await telegram.press("666", telegram.dataOf(message, "Allow")), /linked to nobody/);
  assert.match(await telegram.press(other.telegram, telegram.dataOf(message, "Deny")), /not yours to answer/);
  await slack.press(other.slack, await slack.message(SHARED_CHANNEL, request.title), "Deny");
  assert.match(await slack.notice(other.slack), /not yours to answer/);
  assert.partialDeepStrictEqual(await stateOf(request), { status: "pending" });
  assert.equal(telegram.messages.filter(({ chat_id }) => chat_id === other.telegram).length, 0);
});

Deno.test("a person who has left the group can no longer press", async () => {
  const { server, telegram, person, file } = await setup();
  const who = await person(["telegram"], ["leavers"]);
  const message = await telegram.message(who.telegram, (await file([{ name: "leavers" }])).title);
  const deny = telegram.dataOf(message, "Deny");
  await server.client.updatePerson(who.name, { groups: [] });
  assert.match(await telegram.press(who.telegram, deny), /not yours to answer/);
});

Deno.test("a press after the web page has answered is told who won", async () => {
  const { server, slack, telegram, person, file, stateOf } = await setup();
  const who = await person(["telegram", "slack"]);
  const request = await file([who]);
  const data = telegram.dataOf(await telegram.message(who.telegram, request.title), "Allow");
  const press = slack.pressOf(who.slack, await slack.message(who.slack, request.title), "Allow");
  await server.http("POST", `/v1/inbox/${request.id}/resolve`, { decision: "deny" }, { "Holdpoint-Surface": "web" });

  assert.equal(await telegram.press(who.telegram, data), "The request was already denied by admin.");
  await slack.deliver("interactive", press);
  assert.equal(await slack.notice(who.slack), "The request was already denied by admin.");
  assert.deepEqual(slack.buttons(await slack.message(who.slack, "It was denied by admin.")), []);
  assert.partialDeepStrictEqual(await stateOf(request), { surface: "web", answer: { decision: "deny" } });
});

Deno.test("a press that Slack delivers twice counts once", async () => {
  const { slack, person, file, stateOf } = await setup();
  const who = await person(["slack"]);
  const request = await file([who, await person([])], { quorum: 2 });
  const press = slack.pressOf(who.slack, await slack.message(who.slack, request.title), "Allow");
  await Promise.all([slack.deliver("interactive", press), slack.deliver("interactive", press)]);
  await slack.message(who.slack, "1 of 2");
  assert.equal((await stateOf(request)).votes.length, 1);
  assert.deepEqual(slack.notices.filter(({ user }) => user === who.slack), []);
});

Deno.test("after kill -9 between a press and its acknowledgement, the press counts once [long]", async () => {
  const { server, telegram, person, file, stateOf } = await setup();
  const who = await person(["telegram"]);
  const request = await file([who]);
  const message = await telegram.message(who.telegram, request.title);
  const killed = Promise.withResolvers<Response>();
  telegram.intercept = (method) => method === "getUpdates" ? undefined : killed.promise.then((it) => it.clone());
  const update = telegram.startPress(who.telegram, telegram.dataOf(message, "Allow"));
  await until("the press is stored", async () => (await stateOf(request)).status === "resolved");
  await server.stop();
  assert.ok(telegram.unconfirmed().includes(update));
  killed.resolve(telegram.fail(502, "Bad Gateway"));
  telegram.intercept = () => undefined;

  await server.start();
  await until("the press is acknowledged", () => !telegram.unconfirmed().includes(update));
  assert.deepEqual(telegram.noticesOf(update).map(({ text }) => text), [`It was allowed by ${who.name}.`]);
  assert.equal((await stateOf(request)).votes.length, 1);
  await telegram.message(who.telegram, "It was allowed");
});

Deno.test("markup and mentions stay text", async () => {
  const { slack, telegram, person, file } = await setup();
  const who = await person(["telegram", "slack"]);
  await file([who], { title: MARKUP, body: MARKUP, detail: { command: `${MARKUP}\u202e` } });

  const sent = await telegram.message(who.telegram, `${MARKUP}\\u{202e}`);
  assert.equal(sent.parse_mode, undefined);
  assert.deepEqual(sent.link_preview_options, { is_disabled: true });
  const outsidePre = sent.entities.filter(({ type }) => type === "pre").reverse()
    .reduce((text, { offset, length }) => text.slice(0, offset) + text.slice(offset + length), sent.text);
  assert.doesNotMatch(outsidePre, /[@<*/`]/);

  const posted = await slack.message(who.slack, `${MARKUP}\\u{202e}`);
  assert.partialDeepStrictEqual(posted, { text: "Approval needed", unfurl_links: false, unfurl_media: false });
  assert.deepEqual([...new Set(slack.pieces(posted).map(({ type }) => type))], ["text"]);
});

Deno.test("a command that is too long to show has a link in place of Allow, and cannot be allowed", async () => {
  const { slack, telegram, person, file, stateOf } = await setup();
  const who = await person(["telegram", "slack"]);
  const request = await file([who], { detail: { command: `echo ${"é😀".repeat(2000)}; rm -r data` } });
  const link = `${PUBLIC_URL}/#/inbox/${request.id}`;
  const message = await telegram.message(who.telegram, link);
  assert.deepEqual(telegram.buttons(message), ["Deny"]);
  assert.deepEqual(slack.buttons(await slack.message(who.slack, link)), ["Deny"]);
  const unoffered = telegram.dataOf(message, "Deny").replace("deny", "allow");
  assert.match(await telegram.press(who.telegram, unoffered), /cannot be answered in that way/);
  assert.equal((await stateOf(request)).status, "pending");
});

Deno.test("a reminder is a new message, and an escalation reaches the next people", async () => {
  const { telegram, person, file } = await setup();
  const [first, second] = [await person(["telegram"], ["first_line"]), await person(["telegram"], ["second_line"])];
  const request = await file([], { tool: "slow_refund" });
  const reminder = await telegram.message(first.telegram, "Reminder: Approval needed");
  const escalated = await telegram.message(second.telegram, request.title);
  await telegram.press(second.telegram, telegram.dataOf(escalated, "Allow"));
  const ofFirst = telegram.messages.filter(({ chat_id }) => chat_id === first.telegram);
  assert.deepEqual(ofFirst.slice(1), [reminder]);
  await until("both have lost their buttons", () => ofFirst.every((it) => telegram.buttons(it).length === 0));
});

Deno.test("a service that asks for a pause is left alone for that long, and loses no request", async () => {
  const { slack, telegram, person, file } = await setup();
  const who = await person(["telegram", "slack"]);
  const times = { telegram: [] as number[], slack: [] as number[] };
  telegram.intercept = (method) => {
    if (method !== "sendMessage" || times.telegram.push(Date.now()) > 1) return;
    return telegram.fail(429, "Too Many Requests: retry after 2", { retry_after: 2 });
  };
  slack.intercept = (method) => {
    if (method !== "chat.postMessage" || times.slack.push(Date.now()) > 1) return;
    return Response.json({ ok: false, error: "ratelimited" }, { status: 429, headers: { "Retry-After": "2" } });
  };
  const { title } = await file([who]);
  await Promise.all([telegram.message(who.telegram, title), slack.message(who.slack, title)]);
  for (const [first, second] of Object.values(times)) assert.ok(second - first >= 1990, `${second - first} ms`);
});

Deno.test("a service that does not answer holds up no turn", async () => {
  const { server, telegram, person } = await setup();
  const who = await person(["telegram"]);
  const { token } = await server.client.createToken({ name: who.name, scope: "admin", person: who.name });
  const [called, released] = [Promise.withResolvers<void>(), Promise.withResolvers<undefined>()];
  telegram.intercept = (method, { chat_id }) => {
    if (method !== "sendMessage" || chat_id !== who.telegram) return;
    called.resolve();
    return released.promise;
  };
  const session = await seenWith(server, token).session([calls(shell("touch unheld")), say("done")]);
  await session.prompt();
  await called.promise;
  assert.equal((await session.answer(DENY)).status, "completed");
  released.resolve(undefined);
  assert.deepEqual(telegram.buttons(await telegram.message(who.telegram, "It was denied")), []);
});

Deno.test("a person who has blocked the bot keeps the request from nobody else, and is not tried again", async () => {
  const { server, telegram, person, file } = await setup();
  const [blocker, who] = [await person(["telegram"]), await person(["telegram"])];
  telegram.intercept = (_, { chat_id }) =>
    chat_id === blocker.telegram ? telegram.fail(403, "Forbidden: bot was blocked by the user") : undefined;
  const request = await file([blocker, who]);
  await telegram.message(who.telegram, request.title);
  const isQueued = async () => (await rowsOf(server, "outbox")).some((it) => it.session_id === request.session_id);
  await until("the delivery is given up", async () => server.stderr.includes("was blocked") && !await isQueued());
  assert.ok(!server.stderr.includes(TELEGRAM_TOKEN));
});

Deno.test("both services are listened to again after their connections fail", async () => {
  const { slack, telegram, person, file } = await setup();
  const who = await person(["telegram", "slack"]);
  const [one, other] = [await file([who]), await file([who])];
  const inSlack = await slack.message(who.slack, one.title);
  const data = telegram.dataOf(await telegram.message(who.telegram, other.title), "Allow");
  let failed = false;
  telegram.intercept = (method) => {
    if (method !== "getUpdates" || failed) return;
    failed = true;
    return new Response("<h1>Bad Gateway</h1>", { status: 502 });
  };
  telegram.say(who.telegram, "hello");
  for (const socket of slack.sockets) socket.close();
  await until("a poll has failed", () => failed);

  await slack.press(who.slack, inSlack, "Allow");
  assert.equal(await telegram.press(who.telegram, data), `It was allowed by ${who.name}.`);
  await until("Slack's press has counted", () => slack.textOf(inSlack).includes("It was allowed"));
});

Deno.test("of two servers one polls Telegram, and the other takes over when it dies [long]", async () => {
  const { server, slack, telegram, person, file } = await setup();
  const who = await person(["telegram"]);
  const [before, after] = [await file([who]), await file([who])];
  const allow = async ({ title }) => telegram.dataOf(await telegram.message(who.telegram, title), "Allow");
  await telegram.press(who.telegram, "nothing");
  const { conflicts } = telegram;
  const connected = slack.sockets.length;
  {
    await using _second = await startServer({ process: true, beside: server, env: ENV });
    await until("the second server is listening", () => slack.sockets.length > connected);
    assert.match(await telegram.press(who.telegram, await allow(before)), /It was allowed/);
    assert.equal(telegram.conflicts, conflicts);
    const data = await allow(after);
    await server.stop();
    assert.match(await telegram.press(who.telegram, data), /It was allowed/);
  }
  await server.start();
});

ntfyTest("an ntfy button decides by POST, once, and the notification is replaced", async () => {
  const { server, ntfy, person, file, stateOf, tap } = await setup();
  const who = await person(["ntfy_topic"]);
  const request = await file([who], { detail: { command: MARKUP } });
  const sent = await ntfy.message(who.ntfy_topic, MARKUP);
  assert.equal(sent.content_type, undefined, "it is not Markdown");
  const [allow, deny] = sent.actions;
  assert.partialDeepStrictEqual(sent.actions, [{ label: "Allow", method: "POST" }, { label: "Deny", method: "POST" }]);

  assert.notEqual((await tap(allow.url, "GET")).status, 200);
  assert.equal((await tap(deny.url.replace("/deny/", "/allow/"))).status, 404);
  assert.equal((await stateOf(request)).status, "pending");
  const allowed = { status: 200, detail: `It was allowed by ${who.name}.` };
  assert.deepEqual(await tap(allow.url), allowed);
  assert.deepEqual(await tap(allow.url), allowed);
  assert.partialDeepStrictEqual(await stateOf(request), { surface: "ntfy", resolved_by: { person: who.name } });
  const replaced = await ntfy.message(who.ntfy_topic, allowed.detail);
  assert.equal(replaced.sequence_id, sent.sequence_id);
  assert.equal(replaced.actions, undefined);
  // Until it is claimed, a no would take the yes back.
  await server.client.claim(request.id, { claimant: "job" });
  assert.deepEqual(await tap(deny.url), { status: 409, detail: `The request was already allowed by ${who.name}.` });
});

ntfyTest("an ntfy button votes once, and again when that vote has lapsed", async () => {
  const { server, ntfy, person, file, stateOf, tap } = await setup();
  const [who] = [await person(["ntfy_topic"], ["payers"]), await person([], ["payers"])];
  const request = await file([{ name: "payers" }], { quorum: 2 });
  const { actions: [allow] } = await ntfy.message(who.ntfy_topic, request.title);
  const counted = { status: 200, detail: `1 of 2 have allowed it: ${who.name}.` };
  assert.deepEqual([await tap(allow.url), await tap(allow.url)], [counted, counted]);
  for (const groups of [[], ["payers"]]) await server.http("PATCH", `/v1/people/${who.name}`, { groups });
  assert.deepEqual((await stateOf(request)).votes, []);
  assert.deepEqual(await tap(allow.url), counted);
});

ntfyTest(
  "on iOS, the button of another notification answers nothing, and opens the request that is shown",
  async () => {
    const { server, ntfy, person, file } = await setup();
    const who = await person(["ntfy_topic"]);
    const [older, newer] = [await file([who]), await file([who])];
    const shown = await ntfy.message(who.ntfy_topic, older.title);
    const { actions } = await ntfy.message(who.ntfy_topic, newer.title);
    const card = `${PUBLIC_URL}/#/inbox/${older.id}`;
    const reachedBy = ({ id }) => shown.actions.find((it) => it.id === id)?.url ?? shown.click;
    assert.deepEqual(actions.map(reachedBy), [card, card]);
    await server.client.resolve(older.id, { decision: "deny" });
    assert.equal((await ntfy.message(who.ntfy_topic, "It was denied")).click, card);
  },
);

ntfyTest("ntfy gets a link for what does not fit its text or its three buttons", async () => {
  const { ntfy, person, file } = await setup();
  const who = await person(["ntfy_topic"]);
  const labelsFor = async (more: object) =>
    (await ntfy.message(who.ntfy_topic, (await file([who], more)).title)).actions.map(({ label }) => label);
  const question = (options: string[]) => ({ kind: "question", questions: [{ question: "Which?", options }] });
  assert.deepEqual(await labelsFor({ detail: { command: "😀".repeat(900) } }), ["Open", "Deny"]);
  assert.deepEqual(await labelsFor(question(["a", "b", "c"])), ["a", "b", "c"]);
  assert.deepEqual(await labelsFor(question(["a", "b", "c", "d"])), ["Open", "Deny"]);
});

ntfyTest("ntfy offers Allow only where its push to a phone has the whole command", async () => {
  const { ntfy, person, file } = await setup();
  const who = await person(["ntfy_topic"]);
  const offered = [];
  for (const [unit, count] of [["a", 600], ["a", 900], ["a", 1000], ["a", 1500], ["&", 90], ["&", 200], ['"', 500]]) {
    const command = unit.repeat(count);
    const sent = await ntfy.message(who.ntfy_topic, (await file([who], { detail: { command } })).title);
    assert.ok(pushBytes(sent) <= 4000, `${count} of ${unit} make ${pushBytes(sent)} bytes`);
    offered.push(sent.actions.some(({ label }) => label === "Allow"));
    assert.ok(!offered.at(-1) || sent.message.includes(command));
  }
  assert.deepEqual([offered[0], offered[3]], [true, false]);
});

ntfyTest("a request that is withdrawn is deleted from ntfy", async () => {
  const { server, ntfy, person, file } = await setup();
  const who = await person(["ntfy_topic"]);
  const request = await file([who]);
  const { sequence_id } = await ntfy.message(who.ntfy_topic, request.title);
  await server.client.withdraw(request.id);
  const last = async () => (await ntfy.events(who.ntfy_topic)).at(-1);
  await until("it is deleted", async () => (await last()).event === "message_delete");
  assert.equal((await last()).sequence_id, sequence_id);
});

Deno.test("doctor says of each channel what works and what is missing", async () => {
  const { server, person } = await setup();
  await person(["telegram", "slack", "ntfy_topic"]);
  async function doctor(env: object, database = "holdpoint.db") {
    const checks = await checkChat(
      await loadSettings(server.home, { ...ENV, ...env }),
      `file:${server.home}/${database}`,
    );
    return Object.fromEntries(checks.map(({ name, ok, detail }) => [name, `${ok ? "ok" : "FAIL"} ${detail}`]));
  }
  const working = await doctor({});
  assert.match(working.telegram, /^ok The bot is @holdpoint_test_bot\./);
  assert.match(working.slack, /^ok .*Socket Mode is on/);
  if (NTFY) assert.match(working.ntfy, /^ok /);
  const broken = await doctor({ TELEGRAM_TOKEN: "", SLACK_APP_TOKEN: "xapp-another" });
  assert.match(broken.telegram, /^FAIL .*TELEGRAM_TOKEN is not set/);
  assert.match(broken.slack, /^FAIL Slack refuses the token in SLACK_APP_TOKEN/);
  assert.match((await doctor({}, "new.db")).telegram, /^FAIL .*Nobody is linked.*people link NAME/);
});
