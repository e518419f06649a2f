/** A real server, and a real mail server. */
import assert from "node:assert/strict";
import { Secrets } from "../../../src/config/secrets.ts";
import { loadSettings } from "../../../src/config/settings.ts";
import { parseSmtpUrl } from "../../../src/config/smtp.ts";
import { checkChat } from "../../../src/server/check-chat.ts";
import { openDatabase } from "../../../src/store/open.ts";
import { assertAccessible, button, CHROMIUM, PHONE, sees, sharedBrowser } from "../../support/browser.ts";
import { tempFolder, writeFiles } from "../../support/files.ts";
import { MAILPIT, startMailpit } from "../../support/mailpit.ts";
import { testNeeding } from "../../support/needs.ts";
import { rowsOf } from "../../support/outbox.ts";
import { freePort } from "../../support/postgres.ts";
import { ALLOW, calls, say, shell } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";

const PUBLIC_URL = "https://holdpoint.invalid";
const EMAIL = 'email = { from = "Holdpoint <holdpoint@example.com>" }';
const CONFIG = `
  public_url = "${PUBLIC_URL}"
  approvers = ["owners"]
  ${EMAIL}
  [[approvals]]
  match = ["slow_refund"]
  to = ["first_line"]
  remind_after = 1
  escalate_after = 1.2
  escalate_to = ["second_line"]
`;
const mailTest = testNeeding("mailpit", MAILPIT);
const pageTest = testNeeding("mailpit and chromium", MAILPIT && CHROMIUM);
const openBrowser = sharedBrowser();
let count = 0;

async function startWith(SMTP_URL: string) {
  const server = await startServer({ config: CONFIG, env: { SMTP_URL } });
  return {
    server,
    async person(groups: string[] = [], domain = "example.com") {
      const name = `person${++count}`;
      return await server.client.createPerson({ name, groups, email: `${name}@${domain}` });
    },
    async file(to: string[], more = {}) {
      const body = { title: `Request ${++count}.`, ...to.length > 0 && { to }, ...more };
      const { status, json } = await server.http("POST", "/v1/inbox", body);
      assert.equal(status, 201, JSON.stringify(json));
      return json;
    },
    stateOf: async ({ id }) => (await server.http("GET", `/v1/inbox/${id}`)).json,
    /** Opens a mail's link, as a proxy at the public address would, or posts `form` to it. */
    async visit({ link }, form?: Record<string, string>, method = form ? "POST" : "GET") {
      const body = form && new URLSearchParams(form);
      const response = await fetch(link.replace(PUBLIC_URL, server.url), { method, body });
      return { status: response.status, headers: response.headers, text: await response.text() };
    },
    sent: () => until("the outbox is empty", async () => (await rowsOf(server, "outbox")).length === 0),
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  };
}

const setup = shared(async () => {
  const resources = new AsyncDisposableStack();
  const args = ["--smtp-auth-accept-any", "--smtp-auth-allow-insecure", "--smtp-allowed-recipients", "@example.com$"];
  const mailpit = resources.use(await startMailpit({ args }));
  const { [Symbol.asyncDispose]: _, ...team } = resources.use(
    await startWith(mailpit.smtpUrl.replace("//", "//me:pw@")),
  );
  return Object.assign(resources, { mailpit, ...team });
});

async function settingsWith(SMTP_URL: string, config = CONFIG) {
  using home = tempFolder();
  writeFiles(home.path, { "config.toml": config });
  return await loadSettings(home.path, { SMTP_URL });
}

async function doctorSays(SMTP_URL: string, config?: string) {
  const { server } = await setup();
  return (await checkChat(await settingsWith(SMTP_URL, config), `file:${server.home}/holdpoint.db`))[0];
}

pageTest("a mail's link opens its request on a phone, where only a press of Allow decides it [long]", async () => {
  const { server, mailpit, person, file, stateOf } = await setup();
  const who = await person();
  const request = await file([who.name], { tool: "refund", arguments: { amount: 900, note: "x".repeat(300) } });
  const mail = await mailpit.mail(who.email, request.title);
  await using browser = await openBrowser(server, { token: "", ...PHONE });
  const { page } = browser;
  await page.goto(mail.link.replace(PUBLIC_URL, server.url));
  await sees(page, "amount: 900");
  await assertAccessible(page);
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
  assert.equal((await stateOf(request)).status, "pending");

  await button(page, "Allow").click();
  await sees(page, `It was allowed by ${who.name}.`);
  assert.equal(await page.getByRole("button").count(), 0);
  assert.partialDeepStrictEqual(await stateOf(request), { surface: "email", resolved_by: { person_id: who.id } });
});

pageTest(
  "the page answers several questions, and keeps what was entered when the answer is refused [long]",
  async () => {
    const { server, mailpit, person, file, stateOf } = await setup();
    const who = await person();
    const questions = [{ question: "Which region?", options: ["Europe", "Asia"] }, { question: "Why?" }];
    const request = await file([who.name], { kind: "question", questions });
    await using browser = await openBrowser(server, { token: "", ...PHONE, colorScheme: "dark" });
    const { page } = browser;
    await page.goto((await mailpit.mail(who.email)).link.replace(PUBLIC_URL, server.url));
    await page.getByLabel("Asia").check();
    await page.getByRole("button").first().click();
    await sees(page, "Your answer was not taken.");
    await assertAccessible(page);
    await page.getByLabel("Your answer").fill("It is near");
    await page.keyboard.press("Enter");
    await sees(page, `It was answered by ${who.name}`);
    assert.match(JSON.stringify((await stateOf(request)).answer), /Asia.*It is near/);
  },
);

mailTest("a mail's page offers the attachments of its one request, and takes a yes", async () => {
  const { server, mailpit, person, file, stateOf, visit } = await setup();
  const who = await person();
  const [own, other] = await Promise.all(["own", "other"].map((text) => server.client.upload("plan.txt", text)));
  const request = await file([who.name], { attachments: [own.id] });
  const { link } = await mailpit.mail(who.email, request.title);
  const [, query] = /href="([^"]+)" download>Download plan.txt/.exec((await visit({ link })).text);
  assert.equal((await visit({ link: new URL(query.replace("&amp;", "&"), link).href })).text, "own");
  assert.equal((await visit({ link: `${link}&file=${other.id}` })).status, 404);
  assert.equal((await visit({ link: `${link}0&file=${own.id}` })).status, 404);
  await visit({ link }, { choice: "allow" });
  assert.equal((await stateOf(request)).status, "resolved");
});

mailTest("fetching a link, or posting to it with no choice, decides nothing", async () => {
  const { mailpit, person, file, stateOf, visit } = await setup();
  const who = await person();
  const request = await file([who.name]);
  const mail = await mailpit.mail(who.email);
  const { status, headers } = await visit({ link: `${mail.link}&choice=allow` });
  assert.equal(status, 200);
  assert.match(headers.get("content-security-policy"), /^default-src 'none'.*frame-ancestors 'none'/);
  assert.deepEqual([headers.get("referrer-policy"), headers.get("cache-control")], ["no-referrer", "no-store"]);
  assert.equal((await visit(mail, undefined, "HEAD")).status, 200);
  assert.equal((await visit(mail, {})).status, 403);
  assert.equal((await stateOf(request)).status, "pending");
});

mailTest("a link denies with a reason", async () => {
  const { mailpit, person, file, stateOf, visit } = await setup();
  const who = await person();
  const request = await file([who.name]);
  await visit(await mailpit.mail(who.email), { choice: "deny", reason: "Not\r\ntoday" });
  assert.deepEqual((await stateOf(request)).answer, { decision: "deny", reason: "Not\ntoday" });
});

mailTest("a vote counts once, takes Allow off its page, and sends nobody a mail", async () => {
  const { mailpit, person, file, stateOf, visit, sent } = await setup();
  const [first, second] = [await person(), await person()];
  const request = await file([first.name, second.name], { quorum: 2 });
  const mail = await mailpit.mail(first.email);
  await visit(mail, { choice: "allow" });
  const { status, text } = await visit(mail, { choice: "allow" });
  assert.equal(status, 200);
  assert.match(text, /1 of 2 have allowed it/);
  assert.doesNotMatch(text, /value="allow"/);
  await visit(await mailpit.mail(second.email), { choice: "allow" });
  assert.equal((await stateOf(request)).status, "resolved");
  await sent();
  for (const { email } of [first, second]) assert.equal((await mailpit.mails(email)).length, 1);
});

mailTest("a link ends with its person, their group or their address, and the database has no key", async () => {
  const { server, mailpit, person, file, stateOf, visit } = await setup();
  const people = [
    await person(["ending"]),
    await person(["ending"]),
    await person(["ending"]),
    await person(["ending"]),
  ];
  const request = await file(["ending"]);
  const [kept, ...ended] = await Promise.all(people.map(({ email }) => mailpit.mail(email)));
  const [, removed, moved, renamed] = people;
  await server.client.deletePerson(removed.name);
  await server.client.createPerson({ name: removed.name, email: removed.email, groups: ["ending"] });
  await server.client.updatePerson(moved.name, { groups: [] });
  await server.client.updatePerson(renamed.name, { email: "elsewhere@example.com" });

  const row = (await rowsOf(server, "chat_messages")).find(({ id }) => kept.link.includes(id));
  assert.ok(!JSON.stringify(row).includes(kept.link.split("key=")[1]));
  const stored = row.secret.split(" ").map((key) => ({ link: kept.link.replace(/key=.*/, `key=${key}`) }));
  for (const mail of [...ended, ...stored]) {
    const { status, text } = await visit(mail);
    assert.deepEqual([status, text.includes(request.title)], [404, false]);
    assert.equal((await visit(mail, { choice: "allow" })).status, 404);
  }
  assert.equal((await stateOf(request)).status, "pending");
  assert.equal((await visit(kept)).status, 200);
});

mailTest("a link shows and answers nothing while its person's company login is too old", async () => {
  const { server, mailpit, person, file, stateOf, visit } = await setup();
  const who = await person();
  const request = await file([who.name]);
  const mail = await mailpit.mail(who.email);
  const database = await openDatabase(`file:${server.home}/holdpoint.db`);
  await database.write((db) => db.updateTable("people").set({ counts_until: 1 }).where("id", "=", who.id).execute());
  await database.close();
  for (const { status, text } of [await visit(mail), await visit(mail, { choice: "allow" })]) {
    assert.deepEqual([status, text.includes(request.title)], [404, false]);
  }
  assert.equal((await stateOf(request)).status, "pending");
});

mailTest("a reminder is in the first mail's thread, and an escalation mails only those whom it adds", async () => {
  const { mailpit, person, file, sent } = await setup();
  const [first, second] = [await person(["first_line"]), await person(["second_line"])];
  await file([], { tool: "slow_refund" });
  await mailpit.mail(second.email);
  await sent();
  const [mail, reminder, ...more] = await mailpit.mails(first.email);
  assert.deepEqual([reminder.headers["In-Reply-To"], more], [[`<${mail.MessageID}>`], []]);
  assert.equal(reminder.Subject, `Re: ${mail.Subject}`);
  assert.match(reminder.Text, /^Reminder: /);
});

mailTest("whoever joins the group, or is handed the request, is mailed it", async () => {
  const { server, mailpit, person, file, visit, sent } = await setup();
  const first = await person(["growing"]);
  const request = await file(["growing"]);
  const mail = await mailpit.mail(first.email);
  await mailpit.mail((await person(["growing"])).email, request.title);
  const other = await person();
  await server.http("POST", `/v1/inbox/${request.id}/reassign`, { to: [other.name], reason: "They are away" });
  assert.match((await visit(await mailpit.mail(other.email))).text, /value="allow"/);
  assert.doesNotMatch((await visit(mail)).text, /value="allow"/);
  await sent();
  assert.equal((await mailpit.mails(first.email)).length, 1);
});

mailTest("nothing in a request becomes a header or markup, and the page shows what the mail cut", async () => {
  const { mailpit, person, file, visit } = await setup();
  const who = await person();
  const title = "=?utf-8?q?a=0Ab?= \u202e<img src=x>\r\nBcc: other@example.com";
  await file([who.name], { title, body: `</pre><script>1</script>\n.\n${"y".repeat(30_000)}THE END` });
  const mail = await mailpit.mail(who.email);
  assert.deepEqual([mail.Bcc, mail.Cc].map((it) => it ?? []), [[], []]);
  assert.match(mail.Subject, /q\?a=0Ab.*\\u\{202e\}<img src=x>.* Bcc: other/);
  assert.match(mail.Text, /too long to show here/);
  const { text } = await visit(mail);
  for (const markup of [mail.HTML, text]) assert.doesNotMatch(markup, /<img|<script|\u202e/);
  assert.match(text, /y{30000}THE END/);
});

mailTest("a recipient whom the mail server refuses keeps the mail from nobody else", async () => {
  const { mailpit } = await setup();
  await using own = await startWith(mailpit.smtpUrl);
  const people = [await own.person([], "refused.example"), await own.person(), await own.person([], "refused.example")];
  await own.file(people.map(({ name }) => name));
  await mailpit.mail(people[1].email);
  await until("the refusal is logged", () => own.server.stderr.includes("mailbox unavailable"));
});

mailTest(
  "a mail server that hangs and then is down holds up no turn, and is sent the mail once it is back",
  async () => {
    const port = freePort();
    const silent = Deno.listen({ hostname: "127.0.0.1", port });
    await using own = await startWith(`smtp://127.0.0.1:${port}`);
    const who = await own.person(["owners"]);
    const request = await own.file([who.name]);
    const connection = await silent.accept();
    const session = await own.server.session([calls(shell("touch made")), say("done")]);
    const { open_requests: [asked] } = await session.prompt("Make the file");
    await own.server.http("POST", `/v1/inbox/${asked.id}/resolve`, ALLOW);
    assert.equal((await session.ended()).status, "completed");
    connection.close();
    silent.close();
    await until("a try has failed", () => own.server.stderr.includes("will be tried again"));

    await using mailpit = await startMailpit({ port });
    const mail = await mailpit.mail(who.email, request.title);
    await own.sent();
    assert.equal((await mailpit.mails(who.email)).length, 1, "a request that closed meanwhile is not sent");
    assert.equal((await own.visit(mail)).status, 200);
  },
);

mailTest("doctor says whether the mail server answers, and what is missing", async () => {
  const { mailpit, person } = await setup();
  await person();
  assert.match((await doctorSays(mailpit.smtpUrl)).detail, /^127.0.0.1:\d+ answers/);
  assert.match((await doctorSays(`smtp://127.0.0.1:${freePort()}`)).detail, /ECONNREFUSED.*Check the URL in SMTP_URL/);
  assert.match((await doctorSays(`${mailpit.smtpUrl}?ignoreTLS=true`)).detail, /SMTP_URL is not a mail server's URL/);
  assert.match((await doctorSays(mailpit.smtpUrl, EMAIL)).detail, /needs public_url/);
});

mailTest("a mail server whose certificate is not trusted is refused [long]", async () => {
  await using mailpit = await startMailpit({
    args: ["--smtp-tls-cert", "sans:localhost", "--smtp-tls-key", "sans:localhost"],
  });
  const { ok, detail } = await doctorSays(`smtp://localhost:${mailpit.port}`);
  assert.equal(ok, false);
  assert.match(detail, /certificate/i);
});

Deno.test("a password needs TLS everywhere but on loopback", () => {
  const needsTls = (host: string) => parseSmtpUrl(`smtp://me:pw@${host}`).requireTLS;
  assert.deepEqual(["mail.example.com", "127.0.0.1.example.com", "10.0.0.1"].map(needsTls), [true, true, true]);
  assert.deepEqual(["localhost", "127.0.0.1:25", "[::1]"].map(needsTls), [false, false, false]);
});

Deno.test("the mail server's password is a secret, however it is spelt", async () => {
  const secrets = new Secrets(await settingsWith("smtp://me:p%40ss%2Fword@127.0.0.1"), []);
  assert.doesNotMatch(secrets.redact("p@ss/word p%40ss%2Fword"), /word/);
  assert.equal(secrets.commandEnv.SMTP_URL, undefined);
});
