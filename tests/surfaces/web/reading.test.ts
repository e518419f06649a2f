import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { failureText, problemText } from "../../../src/surfaces/web/page/text/errors.js";
import { LIMITS, NewPrompt, validate } from "../../../src/contract/mod.ts";
import { assertAccessible, browserTest, button, card, PHONE, sees, sharedBrowser } from "../../support/browser.ts";
import { fakeModel, httpError } from "../../support/fake-model.ts";
import { ROOT } from "../../support/files.ts";
import { call, calls, say, shell } from "../../support/script.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";
import { sharedServer } from "../shared-server.ts";
import { sharedPage } from "./shared-page.ts";

const sharedModel = shared(() => fakeModel());
const idleServer = sharedServer(async () => ({
  config: (await sharedModel()).config(),
  env: { HOLDPOINT_RETRY_DELAYS: "600" },
}));
const openProfile = sharedBrowser();
const desk = sharedPage(idleServer, openProfile, { permissions: ["clipboard-read", "clipboard-write"] });
const phone = sharedPage(idleServer, openProfile, PHONE);

/** The page of a new session with this script, once its first prompt has gone as far as it can. */
async function openSession(device, script, more = {}) {
  const server = await device.ready();
  const session = await server.session(script, more);
  await session.prompt();
  const { page } = await device.visit(`#/sessions/${session.id}`);
  await page.getByLabel("Conversation").waitFor();
  return { page, server, session };
}

/** Waits until the top of an element is within the conversation's part of the screen. */
const comesIntoView = (element) =>
  until("it is in view", () =>
    element.evaluate((it) => {
      const [{ top }, view] = [it, it.closest(".scroller")].map((each) => each.getBoundingClientRect());
      return top >= view.top && top < view.bottom;
    }));

Deno.test("a validator's words about a size are put plainly", () => {
  const images = Array(LIMITS.promptImages + 1).fill({ media_type: "image/png", data: "AAAA" });
  assert.throws(() => validate(NewPrompt, { prompt: "Look", images }), (problem) => {
    assert.equal(
      problemText(problem),
      "“Images” can have at most 20 items.",
    );
    return true;
  });
});

Deno.test("a failed model call is told with its type and its cause", () => {
  const failure = { error_type: "APICallError", cause: "connection refused" };
  assert.equal(failureText("Connection error.", failure), "Connection error. (APICallError: connection refused)");
});

browserTest("a retry says why and when, also after a reload", async () => {
  const server = await desk.ready();
  (await sharedModel()).replies.push(httpError(429, "slow down"));
  const session = await server.session();
  const { page } = await desk.visit(`#/sessions/${session.id}`);
  await sees(page, "No messages yet");
  await session.send();
  const retrying = /slow down.*Trying again \(1 of \d+\) in \d+ min/;
  await sees(page, retrying);
  await page.reload();
  await sees(page, retrying);
  await session.cancel();
});

browserTest("a spent budget has its card in the session, and a yes lets the turn go on", async () => {
  const server = await desk.ready();
  (await sharedModel()).replies.push(calls(call("list_files", { path: "." })), say("Within the new budget."));
  const session = await server.session(undefined, { budget: { tokens: 100 } });
  await session.prompt();
  const { page } = await desk.visit(`#/sessions/${session.id}`);
  await sees(page.getByRole("main"), "Waiting for you");
  await button(card(page, "Spent so far 110 tokens"), "Allow").click();
  await sees(page, "Within the new budget.");
});

browserTest("calls that were allowed too late, or by a grant, read the same live and after a reload", async () => {
  const script = [calls(shell("echo a")), calls(shell("echo a")), calls(shell("touch b")), say("done")];
  const { page, server, session } = await openSession(desk, script);
  await page.getByLabel("Run this exact command").check();
  await button(page, "Allow").click();
  await card(page, "touch b").waitFor();
  await server.http("PATCH", session.path, { approval_mode: "plan" });
  await button(card(page, "touch b"), "Allow").click();
  await sees(page, /Allowed by admin on the web, then denied by rule/);
  const lines = () => page.locator(".call .decision").allTextContents();
  const live = await lines();
  assert.equal(live[1], "Allowed by a grant for this session");
  await page.reload();
  await sees(page, /then denied/);
  assert.deepEqual(await lines(), live);
});

browserTest("on a phone, allowing a long diff leads to the next card and not past it", async () => {
  const write = (path) => call("write_file", { path, content: "line\n".repeat(60) });
  const { page } = await openSession(phone, [calls(...["a.txt", "b.txt", "c.txt"].map(write))]);
  await comesIntoView(card(page, "a.txt"));
  await button(card(page, "a.txt"), "Allow").tap();
  await sees(page, "Allowed by admin");
  await comesIntoView(card(page, "b.txt"));
});

browserTest("a reader who has scrolled up can jump to the latest, and sending a prompt does so", async () => {
  const { page } = await openSession(desk, [say(`${"A paragraph.\n\n".repeat(80)}The end.`), say("Again.")]);
  const scrollUp = async () => {
    await comesIntoView(page.getByText("The end."));
    await page.getByLabel("Conversation").evaluate((it) => {
      it.scrollTo(0, 0);
      // This draws the page again before the scroll's event has come.
      it.ownerDocument.querySelector("textarea").dispatchEvent(new Event("input"));
    });
    await button(page, "Jump to latest").waitFor();
  };
  await scrollUp();
  await button(page, "Jump to latest").click();
  await button(page, "Jump to latest").waitFor({ state: "detached" });
  await scrollUp();
  await page.getByLabel("Prompt").fill("One more");
  await page.getByLabel("Prompt").press("Enter");
  await comesIntoView(page.locator(".prompt", { hasText: "One more" }));
});

browserTest("on a phone, a command can be read whole, and code scrolls instead of wrapping", async () => {
  const command = `printf 'plain\\033(B\\033[m' # ${"x".repeat(29)}`;
  const code = `if ready:\n    print("${"wide ".repeat(20)}")`;
  const script = [calls(shell(command)), say(`\`\`\`python\n${code}\n\`\`\``)];
  const { page } = await openSession(phone, script, { approval_mode: "bypass-approvals" });
  await page.getByText("run_shell").tap();
  assert.equal(await page.locator(".arguments dd").textContent(), command);
  assert.equal(await page.locator(".output").textContent(), "plain");
  assert.ok(await page.locator(".code pre").evaluate((it) => it.scrollWidth > it.clientWidth));
  await assertAccessible(page);
});

browserTest("a reply's emoji, line breaks and entities show as meant, and its code can be copied", async () => {
  const text = "```\n⚠️ careful\n```\n\n| Step |\n| --- |\n| a<br>b &rarr; c &notice; |";
  const { page } = await openSession(desk, [say(text)]);
  assert.equal(await page.getByRole("cell").innerText(), "a\nb → c &notice;");
  assert.equal(await page.locator(".code pre").textContent(), "⚠️ careful");
  await button(page, "Copy").click();
  await button(page, "Copied").waitFor();
  assert.equal(await page.evaluate("navigator.clipboard.readText()"), "⚠️ careful");
});

browserTest("one image too many is refused in plain words, which go once an image is removed", async () => {
  const { page } = await openSession(desk, [say("Hello")]);
  const buffer = readFileSync(`${ROOT}src/surfaces/web/page/icons/app.png`);
  const image = (_, n) => ({ name: `${n}.png`, mimeType: "image/png", buffer });
  await page.locator("input[type=file]").setInputFiles(Array.from({ length: LIMITS.promptImages + 1 }, image));
  await sees(page.getByRole("alert"), `A prompt can have at most ${LIMITS.promptImages} images.`);
  await button(page, "Remove 0.png").click();
  await page.getByRole("alert").waitFor({ state: "detached" });
});

browserTest("closing a dialog with Save gives the focus back to the button that opened it", async () => {
  const { page } = await openSession(desk, [say("Hello")]);
  await button(page, "Settings").press("Enter");
  await button(page, "Save").press("Enter");
  await page.waitForFunction(() => document.activeElement.textContent === "Settings");
});
