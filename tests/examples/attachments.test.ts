import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { sha256 } from "../../src/support/ids.ts";
import { assertAccessible, browserTest, button, card, PHONE, sees, sharedBrowser } from "../support/browser.ts";
import { tempFolder, writeFiles } from "../support/files.ts";
import { holdpoint, startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";

const ROOT = join(import.meta.dirname!, "../..");
const PLAN = Array.from({ length: 3000 }, (_, at) => `  + resource "aws_s3_bucket" "logs_of_region_${at + 1}" {}\n`)
  .join("");
const SHOT = Deno.readFileSync(join(ROOT, "src/surfaces/web/page/icons/app.png"));

const useServer = shared(() => startServer());
const openBrowser = sharedBrowser();

browserTest("ask shows a long plan and a screenshot on a phone, and their hashes are in the audit log", async () => {
  const server = await useServer();
  using folder = tempFolder();
  writeFiles(folder.path, { "plan.txt": PLAN, "shot.png": SHOT });
  Deno.copyFileSync(join(ROOT, "examples/ask/apply.sh"), join(folder.path, "apply.sh"));
  const args = ["ask", "Apply the plan?", "--attach", "plan.txt", "--attach", "shot.png", "--", "./apply.sh"];
  const asking = holdpoint(args, server.env, folder.path);

  await using browser = await openBrowser(server, PHONE);
  const { page } = browser;
  const shown = card(page, "Apply the plan?");
  await sees(shown, "logs_of_region_3000");
  assert.equal(await shown.getByRole("group", { name: "plan.txt" }).textContent(), PLAN);
  assert.ok(await shown.getByAltText("shot.png").evaluate((image) => image.decode().then(() => image.naturalWidth)));
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
  await assertAccessible(page);
  await button(shown, "Allow").click();

  assert.equal((await asking).stdout, "Applied 3000 lines of the plan.\n");
  const closed = (await server.client.audit()).items.find(({ type }) => type === "request_closed");
  assert.deepEqual(closed.request.attachments, [
    { name: "plan.txt", bytes: PLAN.length, sha256: sha256(PLAN) },
    { name: "shot.png", bytes: SHOT.length, sha256: sha256(SHOT) },
  ]);
});

browserTest("a card shows text from Windows, a diff in colour, and HTML and SVG as their source", async () => {
  const server = await useServer();
  const text = "Größe: 5 €\r\nok\r\n";
  const files = {
    "bom.txt": `\ufeff${text}`,
    "le.txt": Buffer.from(`\ufeff${text}`, "utf16le"),
    "be.txt": Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    "fix.patch": "--- a/a.txt\r\n+++ b/a.txt\r\n@@ -1 +1 @@\r\n-one\r\n+two\r\n",
    "page.html": "<script>document.title = 'ran'</script>",
    "logo.svg": `<svg xmlns="http://www.w3.org/2000/svg" onload="document.title = 'ran'"/>`,
    "state.bin": new Uint8Array(2000),
  };
  const uploaded = await Promise.all(Object.entries(files).map(([name, it]) => server.client.upload(name, it)));
  await server.client.file({ title: "Look", attachments: uploaded.map(({ id }) => id) });
  await using browser = await openBrowser(server, PHONE);
  const { page } = browser;
  const contents = (name: string) => page.getByRole("group", { name });
  for (const name of ["bom.txt", "le.txt", "be.txt"]) assert.equal(await contents(name).textContent(), text);
  assert.equal(await contents("fix.patch").locator(".line.added").textContent(), "+two\n");
  for (const name of ["page.html", "logo.svg"]) assert.equal(await contents(name).textContent(), files[name]);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("state.bin").click()]);
  assert.equal(download.suggestedFilename(), "state.bin");
  assert.notEqual(await page.title(), "ran");
});
