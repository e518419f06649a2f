import assert from "node:assert/strict";
import { createECDH, randomBytes } from "node:crypto";
import { encode } from "uqr";
import {
  assertAccessible,
  browserTest,
  button,
  card,
  CHROMIUM,
  PHONE,
  sees,
  sharedBrowser,
} from "../../support/browser.ts";
import { ROOT, textOf } from "../../support/files.ts";
import { testNeeding } from "../../support/needs.ts";
import { NGINX, startNginx } from "../../support/nginx.ts";
import { rowsOf } from "../../support/outbox.ts";
import { mockReceiver } from "../../support/receiver.ts";
import { calls, DENY, say, shell } from "../../support/script.ts";
import { TOKEN } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";
import { sharedServer } from "../shared-server.ts";

const pushService = shared(mockReceiver);
const idleServer = sharedServer(async () => ({
  config: `sandbox = "off"\n[push]\nservices = ["${(await pushService()).url}"]\n`,
}));
const openProfile = sharedBrowser();

/** A new session that waits for the approval of `command`. */
async function waiting(server, command) {
  const session = await server.session([calls(shell(command)), say(`after ${command}`)]);
  return { session, request: (await session.prompt()).open_requests[0] };
}

/** Stands in for the browser's own push service, which is not on loopback. */
function fakePushManager(json) {
  PushManager.prototype.subscribe = () => Promise.resolve({ toJSON: () => json });
}

/** Opens the page on a phone that has `token`, and turns its notifications on. */
async function openPhone(server, token) {
  const phone = await openProfile(server, { ...PHONE, token, whole: true, permissions: ["notifications"] });
  const { page } = phone;
  const service = await pushService();
  const keys = {
    p256dh: createECDH("prime256v1").generateKeys("base64url"),
    auth: randomBytes(16).toString("base64url"),
  };
  await page.evaluate(fakePushManager, { endpoint: `${service.url}/pocket`, keys });
  await button(page, "Notify me").click();
  await button(page, "Notify me").waitFor({ state: "detached" });
  return phone;
}

browserTest("a wrong token is refused at the login form", async () => {
  const server = await idleServer();
  await using desk = await openProfile(server, { token: "" });
  const { page } = desk;
  await page.getByLabel("Token").fill("wrong");
  await button(page, "Log in").click();
  await sees(page.getByRole("alert"), "The token is wrong");
  await assertAccessible(page);
});

browserTest("the link that serve prints logs in once, and the token is in neither output nor address", async () => {
  const server = await idleServer();
  await using desk = await openProfile(server, { token: "" });
  const { page } = desk;
  const [, link, token] = /^open (\S+#token=(\S+))/m.exec(server.stdout);
  assert.equal((await server.http("GET", "/v1/inbox", undefined, { Authorization: `Bearer ${token}` })).status, 401);
  await page.goto(link);
  await sees(page, "Nothing is waiting");
  assert.equal(page.url(), `${server.url}/`);
  assert.equal((await server.http("POST", "/v1/login", { token })).status, 401);
  assert.ok(!(server.stdout + server.stderr).includes(TOKEN));
  await page.goto(link);
  await page.getByRole("link", { name: "New session" }).waitFor();
});

Deno.test("the page has a strict content security policy, and only its own files are served", async () => {
  const server = await idleServer();
  const { headers } = await server.http("GET", "/");
  assert.match(headers.get("content-security-policy"), /^default-src 'none'; .*frame-ancestors 'none'/);
  assert.doesNotMatch(headers.get("content-security-policy"), /unsafe|\*|http/);
  assert.equal((await server.http("GET", "/", undefined, { "If-None-Match": headers.get("etag") })).status, 304);
  for (const path of ["/web/deno.json", "/web/..%2Fsite.ts"]) {
    assert.equal((await server.http("GET", path)).status, 404);
  }
});

browserTest("logging out ends the login", async () => {
  const server = await idleServer();
  await using desk = await openProfile(server);
  await desk.go("#/devices");
  await button(desk.page, "Log out").click();
  await sees(desk.page, "Log in to Holdpoint");
  assert.deepEqual(await desk.context.cookies(), []);
});

browserTest("a window that was cut off says so, and its late answer is told who won", async () => {
  const server = await idleServer();
  await using desk = await openProfile(server);
  await using other = await openProfile(server);
  const { session, request } = await waiting(server, "echo raced >> raced");
  await card(other.page, "raced").waitFor();
  await other.context.setOffline(true);
  await sees(other.page, "Connection lost");
  await button(other.page, "Allow").click();
  await sees(other.page.getByRole("alert"), "cannot be reached");
  await other.page.route(/v1\/inbox(\?|\/events)/, (route) => route.abort());
  await other.context.setOffline(false);

  await server.client.resolve(request.id, DENY);
  await sees(card(desk.page, "raced"), "Denied by admin through the API");
  assert.equal(await button(desk.page, "Allow").count(), 0);
  await button(other.page, "Allow").click();
  await sees(other.page, "Your answer came too late. Denied by admin");
  await session.ended();
  assert.equal(textOf(server.workspace, "raced"), "");
});

browserTest("eight tabs, each on its own session, can all answer and all see the reply", async () => {
  const server = await idleServer();
  await using desk = await openProfile(server);
  const tabs = [];
  for (let n = 0; n < 8; n++) {
    tabs.push(await desk.open(`#/sessions/${(await waiting(server, `echo tab${n}`)).session.id}`));
  }
  for (const tab of tabs) await tab.getByRole("button", { name: "Allow", disabled: false }).waitFor();
  for (const tab of tabs) await button(tab, "Allow").dispatchEvent("click");
  for (const [n, tab] of tabs.entries()) await sees(tab, `after echo tab${n}`);
});

browserTest("an event stream that goes silent, as on a sleeping laptop, is noticed and replaced", async () => {
  const server = await idleServer();
  await using desk = await openProfile(server);
  const session = await server.session([say("while you slept")]);
  const page = await desk.open();
  await page.clock.install();
  await page.route("**/events?*named=false", () => {}, { times: 1 });
  await Promise.all([page.waitForRequest(/named=false/), page.goto(`${server.url}/#/sessions/${session.id}`)]);
  await session.prompt();
  await until("the reply shows", async () => {
    await page.clock.fastForward(1000);
    return await page.getByText("while you slept").count() === 1;
  });
});

browserTest("after the clock jumps, the inbox does not wait on its old connection", async () => {
  const server = await idleServer();
  await using desk = await openProfile(server);
  const { page } = desk;
  await sees(page, "Nothing is waiting");
  const held = Promise.withResolvers();
  await page.route("**/v1/inbox/events", held.resolve, { times: 1 });
  await page.reload();
  await held.promise;
  const { session } = await waiting(server, "echo overnight");
  await page.evaluate("{ const { now } = Date; Date.now = () => now() + 3_600_000; }");
  await card(page, "overnight").waitFor({ timeout: 30_000 });
  await session.cancel();
  await sees(card(page, "overnight"), "Cancelled");
});

browserTest("a phone is paired by QR code, and revoking it ends its login and its notifications", async () => {
  const server = await idleServer();
  await using desk = await openProfile(server);
  await desk.go("#/devices");
  await sees(desk.page, "A phone cannot reach this address.");
  await desk.page.getByLabel("Name").fill("pocket");
  await button(desk.page, "Show QR code").click();
  const link = await desk.page.getByLabel("Pairing link").inputValue();
  const { data } = encode(link, { ecc: "M", border: 4 });
  const drawn = await desk.page.locator(".qr path").evaluate(
    (path, data) => data.map((row, y) => row.map((_, x) => path.isPointInFill({ x: x + 0.5, y: y + 0.5 }))),
    data,
  );
  assert.deepEqual(drawn, data);
  await assertAccessible(desk.page);

  await using phone = await openPhone(server, link.split("=")[1]);
  const { page, context } = phone;
  const devtools = await context.newCDPSession(page);
  const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
  assert.deepEqual(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito"), []);
  assert.equal((await rowsOf(server, "push_subscriptions")).length, 1);

  desk.page.once("dialog", (dialog) => dialog.accept());
  await button(desk.page, "Revoke: pocket (inbox)").click();
  await sees(desk.page, "No phone is paired");
  assert.deepEqual(await rowsOf(server, "push_subscriptions"), []);
  await waiting(server, "echo not for the phone");
  await sees(page, "Your login has ended");
});

browserTest(
  "a phone's notification opens the request's card, which it answers through the inbox routes alone",
  async () => {
    const server = await idleServer();
    const service = await pushService();
    const { id, token } = await server.client.createToken({ name: "pocket", scope: "inbox" });
    await using cleanup = new AsyncDisposableStack();
    cleanup.defer(() => server.client.revokeToken(id));
    await using phone = await openPhone(server, token);
    const { page, context } = phone;
    const devtools = await context.newCDPSession(page);

    const requests = [];
    page.on("request", (it) => requests.push(it));
    await waiting(server, "echo older");
    const { session, request } = await waiting(server, `echo ${"long".repeat(40)}`);
    await service.wait(2);

    const registered = new Promise((resolve) => devtools.on("ServiceWorker.workerRegistrationUpdated", resolve));
    await devtools.send("ServiceWorker.enable");
    const [{ registrationId }] = (await registered).registrations;
    const message = JSON.stringify({ request_id: request.id, title: "Approval needed", body: request.title });
    const [worker] = context.serviceWorkers();
    // Chromium forgets a notification if the list is read while it is being shown.
    await worker.evaluate(`{
      const show = registration.showNotification.bind(registration);
      registration.showNotification = (...given) => self.shown = show(...given).then(() => given[1].body);
    }`);
    await devtools.send("ServiceWorker.deliverPushMessage", { origin: server.url, registrationId, data: message });
    assert.equal(await until("it is shown", () => worker.evaluate("self.shown")), request.title);
    await worker.evaluate(`registration.getNotifications().then(([notification]) => {
      const click = new NotificationEvent("notificationclick", { notification });
      dispatchEvent(Object.assign(click, { waitUntil: (work) => work.catch(() => {}) }));
    })`);
    await sees(page.getByRole("article").first(), "longlong");
    assert.equal((await session.settled()).status, "waiting", "opening a link decides nothing");

    assert.ok(
      await page.evaluate(
        `[...document.querySelectorAll("#app *")].every((it) => it.getBoundingClientRect().right <= 360)`,
      ),
    );
    assert.equal(await button(page, "Edit").count(), 0);
    await assertAccessible(page);
    await button(card(page, "longlong"), "Allow").tap();
    await sees(page, "Allowed by pocket on the web");
    assert.equal((await session.ended()).status, "completed");
    assert.deepEqual(requests.map((it) => it.url()).filter((url) => /\/v1\/(?!inbox|me$)/.test(url)), []);
    assert.ok(requests.some((it) => it.url().endsWith(`/v1/inbox/${request.id}/resolve`)));
  },
);

browserTest("a phone shows all of a session's cautions", async () => {
  const server = await idleServer();
  const session = await server.session([], { approval_mode: "bypass-approvals" });
  await using phone = await openProfile(server, PHONE);
  await phone.go(`#/sessions/${session.id}`);
  await sees(phone.page, "No sandbox");
  const [line, bar] = await Promise.all([".facts", ".bar"].map((it) => phone.page.locator(it).boundingBox()));
  for (const text of ["Bypass approvals", "No sandbox"]) {
    const { x, y, width, height } = await phone.page.locator(".facts").getByText(text).boundingBox();
    assert.ok(x + width <= line.x + line.width && y + height <= bar.y + bar.height, text);
  }
});

testNeeding("chromium and nginx", CHROMIUM && NGINX)(
  "the page works under a path, behind the docs' nginx [long]",
  async () => {
    const server = await idleServer();
    const documented = /```nginx\n(.*?)```/s.exec(textOf(ROOT, "docs/web.md"))[1];
    await using nginx = await startNginx((address) =>
      documented.replace("443 ssl", address).replace(/ssl_.*/g, "").replace("http://127.0.0.1:4747", server.url)
        .replace("location /", "location /holdpoint/")
    );
    await using profile = await openProfile({ url: `${nginx.url}/holdpoint` });
    const session = await server.session([calls(shell("true")), say("through the proxy")]);
    await profile.go(`#/sessions/${session.id}`);
    await sees(profile.page, "No messages yet");
    await session.send();
    await button(profile.page, "Deny").click();
    await sees(profile.page, "through the proxy");
  },
);
