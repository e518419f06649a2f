import assert from "node:assert/strict";
import { findProgram, testNeeding } from "./needs.ts";
import { TOKEN } from "./server.ts";
import { sharedByFiles } from "./shared.ts";

export const CHROMIUM = findProgram("chromium", "chromium-browser", "google-chrome");

/** Chromium with no windows around its pages, which costs a third as much. It shows no notifications. */
const HEADLESS_SHELL = findProgram("chromium-headless-shell");

/** Each takes seconds, so all are in the long suite. */
export const browserTest = (name: string, fn: (t: Deno.TestContext) => unknown) =>
  testNeeding("chromium", CHROMIUM)(`${name} [long]`, fn);

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

const launcher = (executablePath?: string) =>
  sharedByFiles(async () => await (await import("playwright-core")).chromium.launch({ executablePath, args: QUIET }));
const launchWhole = launcher(CHROMIUM);
const launchLight = HEADLESS_SHELL ? launcher(HEADLESS_SHELL) : launchWhole;

/**
 * One real Chromium for the tests of a lane, which reaches only loopback. The function that this gives opens the page
 * at `url` in a new profile, with its own cookie and connections. A script error or a breach of the page's content
 * security policy fails the test when the profile is closed. `whole` is for a test of notifications or installing.
 */
export function sharedBrowser() {
  return async ({ url }: { url: string }, { token = TOKEN, whole = false, ...options } = {}) => {
    const browser = await (whole ? launchWhole() : launchLight());
    const context = await browser.newContext({ viewport: { width: 1200, height: 800 }, ...options });
    context.setDefaultTimeout(60_000);
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(String(error.error().stack)));
    context.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
    const open = async (hash = "") => {
      const page = await context.newPage();
      await page.goto(`${url}/${hash}`);
      return page;
    };
    const page = await open(token ? `#token=${token}` : "");
    await page.getByRole("heading", { level: 1 }).waitFor();
    return {
      context,
      page,
      open,
      go: (hash: string) => page.goto(`${url}/${hash}`),
      async [Symbol.asyncDispose]() {
        await context.close();
        assert.deepEqual(faults, []);
      },
    };
  };
}

/** Goes to `hash` in an open page, and waits until it is drawn. Until then a field of the last view may have the same label. */
export const showView = (page, hash: string) =>
  page.evaluate((hash) =>
    location.hash === hash || new Promise((resolve) => {
      addEventListener("hashchange", () => resolve(true), { once: true });
      location.hash = hash;
    }), hash);

/** `within` is a page or a part of one. */
export const button = (within, name: string) => within.getByRole("button", { name, exact: true });

export const sees = (within, text: string | RegExp) => within.getByText(text).first().waitFor();

/** The card, open or closed, that has `text` in it. */
export const card = (page, text: string) => page.getByRole("article").filter({ hasText: text });

export async function assertAccessible(page) {
  await page.evaluate(Deno.readTextFileSync(new URL(import.meta.resolve("axe-core/axe.min.js"))));
  // A button that is enabled meanwhile would be measured in the middle of its fade.
  await page.evaluate(`{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("* { transition: none !important }");
    document.adoptedStyleSheets.push(sheet);
  }`);
  const { violations } = await page.evaluate("axe.run()");
  assert.deepEqual(violations.map(({ id, nodes }) => [id, nodes.map((it) => it.html + it.failureSummary)]), []);
}
