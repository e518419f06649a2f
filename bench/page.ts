import { chromium } from "playwright-core";
import { findProgram } from "../tests/support/needs.ts";
import { median, millisecondsOf, repeat } from "./measure.ts";
import type { Model } from "./model.ts";
import { copySession, lengthenAudit, lengthenThread } from "./rows.ts";
import { HEADERS, Server } from "./server.ts";

const PENDING = 2000;
const PAST = 100_000;
const CHROMIUM = findProgram("chromium", "chromium-browser", "google-chrome");
const LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";

/** Runs in the page, and notes the milliseconds from the start of its loading to the first card and to the full count. */
const STOPWATCH = `new MutationObserver(() => {
  if (document.querySelector("article")) self.firstCardMs ??= performance.now();
  if (document.title.startsWith("(${PENDING})")) self.allMs ??= performance.now();
}).observe(document, { childList: true, subtree: true })`;

/** How long the web page takes to open on a long inbox, in a browser that has logged in before. */
export async function page(model: Model): Promise<object> {
  if (!CHROMIUM) return { skipped: "It needs chromium." };
  await using server = new Server(model);
  await server.start();
  const { id } = await server.client.createSession();
  const turn = await server.client.prompt(id, { prompt: "run" }, { wait: 60 });
  await server.stop();
  copySession(server.databasePath, [id, turn.id, turn.open_requests[0]!.id], PENDING - 1);
  await server.start();

  await using browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", LOOPBACK_ONLY] });
  const tab = await browser.newPage();
  await tab.addInitScript(STOPWATCH);
  await tab.goto(`${server.url}/#token=${HEADERS.Authorization.replace("Bearer ", "")}`);
  await tab.waitForFunction(() => "allMs" in globalThis);
  const runs = await repeat(5, async () => {
    await tab.goto("about:blank");
    await tab.goto(server.url);
    await tab.waitForFunction(() => "allMs" in globalThis);
    return await tab.evaluate<{ firstCardMs: number; allMs: number }>("({ firstCardMs, allMs })");
  });
  return { firstCardMs: median(runs.map((it) => it.firstCardMs)), allMs: median(runs.map((it) => it.allMs)) };
}

/** How long History and Policy take to open on many past requests, and each search, of which some read them all. */
export async function history(model: Model): Promise<object> {
  if (!CHROMIUM) return { skipped: "It needs chromium." };
  await using server = new Server(model);
  await server.start();
  const { id } = await server.client.file({ title: "Refund order A17", tool: "refund", arguments: { usd: 240 } });
  await server.client.resolve(id, { decision: "allow" });
  await server.stop();
  lengthenThread(server.databasePath, PAST);
  lengthenAudit(server.databasePath, PAST);
  await server.start();

  await using browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", LOOPBACK_ONLY] });
  const tab = await browser.newPage();
  await tab.goto(`${server.url}/#token=${HEADERS.Authorization.replace("Bearer ", "")}`);
  await tab.getByRole("heading", { name: "Inbox" }).waitFor();
  const timed = (act: () => Promise<unknown>): Promise<number> =>
    millisecondsOf(async () => {
      await Promise.all([tab.waitForResponse(/v1\/history/), act()]);
      await tab.locator(".history[aria-busy=false]").waitFor();
    });
  const search = tab.getByLabel("Search requests");
  return {
    openMs: await timed(() => tab.getByRole("link", { name: "History" }).click()),
    filterMs: await timed(() => tab.getByLabel("Result").selectOption("Allowed")),
    searchMs: await timed(() => search.fill("refund a17")),
    searchInVainMs: await timed(() => search.fill("nowhere")),
    clearMs: await timed(() => search.fill("")),
    filterInVainMs: await timed(() => tab.getByLabel("Outcome").selectOption("Failed")),
    policyMs: await millisecondsOf(async () => {
      await tab.getByRole("link", { name: "Policy" }).click();
      await tab.getByText("needed a person").first().waitFor();
    }),
    suggestionsMs: await millisecondsOf(() => tab.getByText("People allowed these often").waitFor()),
  };
}
