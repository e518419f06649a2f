import assert from "node:assert/strict";
import { join } from "node:path";
import { assertAccessible, browserTest, button, card, sees, sharedBrowser } from "../../support/browser.ts";
import { exists, textOf, writeFiles } from "../../support/files.ts";
import { mockReceiver } from "../../support/receiver.ts";
import { ALLOW, call, calls, say, shell } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";
import { sharedServer } from "../shared-server.ts";

const catalogue = (url) => `
[tools.hello]
version = "1.2"
summary = "Says hello"
platforms.${Deno.build.os}-${Deno.build.arch} = { url = "${url}", sha256 = "${"0".repeat(64)}" }
`;

const downloads = shared(mockReceiver);
const idleServer = sharedServer(async () => ({
  config: `sandbox = "off"\n[timeouts]\ninstall = 3600\n${catalogue((await downloads()).url)}`,
  files: { "dos.txt": "one\r\ntwo\r\n" },
}));
const openProfile = sharedBrowser();

/** A new session that waits on the requests of these calls. */
async function waiting(server, ...made) {
  const session = await server.session([calls(...made), say("done")]);
  await session.prompt();
  return session;
}

/** What the model was told of each call, once the turn has ended. */
async function results(session) {
  await session.ended();
  return (await session.calls()).map(({ result }) => result);
}

const readyToAllow = (page, text) => card(page, text).getByRole("button", { name: "Allow", disabled: false });

browserTest("a newcomer goes from the empty inbox through the demo's question and approval", async () => {
  await using server = await startServer({ config: 'sandbox = "off"' });
  await using profile = await openProfile(server);
  const { page } = profile;
  await sees(page, "Nothing is waiting");
  await assertAccessible(page);
  await page.getByRole("link", { name: "Start a session" }).click();
  await page.getByLabel("Task").fill("Show me around");
  await page.getByLabel("Workspace").fill(join(server.workspace, "missing"));
  await button(page, "Create session").click();
  await sees(page.getByRole("alert"), /^“Workspace”/);
  await assertAccessible(page);
  await page.getByLabel("Workspace").fill(server.workspace);
  await button(page, "Create session").click();

  await button(page, "Bonjour").click();
  await sees(page, "Answered by admin on the web: Bonjour");
  await sees(page.getByRole("navigation"), "Waiting for you");
  await readyToAllow(page, "echo 'Bonjour from Holdpoint'").press("Enter");
  await sees(page, "The command ran, once.");
  await sees(page.getByRole("navigation"), "Idle");
  await page.reload();
  await sees(page, "Answered by admin on the web: Bonjour");
  await sees(page, "Allowed by admin on the web");
});

browserTest("a command whose outcome was lost can be run again", async () => {
  await using server = await startServer({ kills: 1, config: 'sandbox = "off"' });
  await using profile = await openProfile(server);
  const { page } = profile;
  const session = await waiting(server, shell("echo ran >> ledger; until [ -e go ]; do sleep 0.05; done; touch ended"));
  await server.client.resolve((await session.settled()).open_requests[0].id, ALLOW);
  await until("it has begun", () => exists(server.workspace, "ledger"));
  await server.stop();
  writeFiles(server.workspace, { go: "" });
  await until("it has ended", () => exists(server.workspace, "ended"));
  Deno.renameSync(join(server.home, "work", session.id), join(server.folder.path, "moved"));
  await server.start();
  await button(card(page, "its result was lost"), "Allow").click();
  await session.ended();
  assert.equal(textOf(server.workspace, "ledger"), "ran\nran\n");
});

browserTest(
  "a denial's reason survives a reload and reaches the model, and Enter in its field decides nothing",
  async () => {
    const server = await idleServer();
    await using profile = await openProfile(server);
    const { page } = profile;
    const session = await waiting(server, shell("touch denied"));
    const reason = card(page, "touch denied").getByLabel("Reason");
    await reason.fill("not today");
    await reason.press("Enter");
    await page.reload();
    assert.equal(await reason.inputValue(), "not today");
    await until("the title counts it", async () => await page.title() === "(1) Holdpoint");
    await button(card(page, "touch denied"), "Deny").click();
    await sees(page, "Denied by admin on the web: not today");
    assert.match((await results(session))[0], /denied by user.*not today/);
    assert.ok(!exists(server.workspace, "denied"));
  },
);

browserTest("a click that was meant for one card does not answer the card that takes its place", async () => {
  const server = await idleServer();
  await using profile = await openProfile(server);
  const { page } = profile;
  const session = await waiting(server, shell("touch first"), shell("touch second"));
  await card(page, "touch second").waitFor();
  await readyToAllow(page, "touch first").evaluate((allow) => {
    const article = allow.closest("article");
    const next = article.nextElementSibling.querySelector("button.primary");
    new MutationObserver(() => setTimeout(() => next.click())).observe(article, { attributeFilter: ["class"] });
    allow.click();
  });
  await sees(card(page, "touch first"), "Allowed by admin");
  await button(card(page, "touch second"), "Deny").click();
  assert.match((await results(session))[1], /denied by user/);
});

browserTest(
  "an edited command replaces the proposed one, and an edit that is refused leaves the card open",
  async () => {
    const server = await idleServer();
    await using profile = await openProfile(server);
    const { page } = profile;
    const session = await waiting(server, shell("touch proposed", { timeout_seconds: 5 }));
    await button(card(page, "touch proposed"), "Edit").click();
    const editor = card(page, "Edit the call to");
    await editor.getByLabel("timeout_seconds").fill("soon");
    await button(editor, "Allow").click();
    assert.equal(await editor.locator(":focus").getAttribute("aria-invalid"), "true");
    await editor.getByLabel("timeout_seconds").fill("-1");
    await button(editor, "Allow").click();
    await sees(editor.getByRole("alert"), /timeout_seconds/);
    await editor.getByLabel("timeout_seconds").fill("5");
    await editor.getByLabel("command").fill("touch edited");
    await button(editor, "Allow").click();
    await sees(page, "Allowed with an edit by admin");
    await session.ended();
    assert.ok(!exists(server.workspace, "proposed"));
    assert.ok(exists(server.workspace, "edited"));
  },
);

browserTest("a file's card shows CRLF in its diff, and an edit keeps it", async () => {
  const server = await idleServer();
  await using profile = await openProfile(server);
  const { page } = profile;
  const session = await waiting(server, call("write_file", { path: "dos.txt", content: "one\r\n2\r\n" }));
  const file = card(page, "dos.txt");
  await file.waitFor();
  assert.deepEqual(await file.locator(".line.removed, .line.added").allTextContents(), ["-two␍\n", "+2␍\n"]);
  await button(file, "Edit").click();
  const editor = card(page, "Edit the call to");
  await editor.getByLabel("content").fill("one\nthree\n");
  await button(editor, "Allow").click();
  await session.ended();
  assert.equal(textOf(server.workspace, "dos.txt"), "one\r\nthree\r\n");
});

browserTest("allowing for the session says what that covers, and can be revoked", async () => {
  const server = await idleServer();
  await using profile = await openProfile(server);
  const { page } = profile;
  const session = await waiting(server, shell("echo again"), shell("echo again"));
  const first = card(page, "echo again").first();
  await first.getByLabel("Allow for this session Run this exact command: echo again").check();
  await button(first, "Allow").click();
  await sees(page, "Allowed by a grant for this session");
  await profile.go(`#/sessions/${session.id}`);
  await button(page, "Grants").click();
  await button(page, "Revoke: Run this exact command: echo again").click();
  await sees(page, "Nothing is granted.");
  assert.deepEqual((await server.client.grants(session.id)).items, []);
});

browserTest(
  "groups of questions, folders, sites and installs each have an accessible card that answers them",
  async () => {
    const server = await idleServer();
    await using profile = await openProfile(server);
    const { page } = profile;
    const [wanted, given] = ["wanted", "given"].map((name) => join(server.folder.path, name));
    writeFiles(server.folder.path, { "wanted/a": "", "given/a": "" });
    const questions = [
      { header: "Size", question: "How big?", options: ["Small", "Large"], allow_text: false },
      { header: "Extras", question: "With what?", options: ["Milk", "Sugar"], multi: true },
    ];
    const sessions = [
      await waiting(server, call("ask_user", { questions })),
      await waiting(server, call("request_directory", { path: wanted, writable: true, reason: "To fix the config" })),
      await waiting(server, call("request_network_access", { hosts: ["packages.test"], reason: "To get packages" })),
      await waiting(server, call("request_tool_install", { name: "hello", reason: "To greet" })),
    ];
    await sees(card(page, "Says hello"), /expires in (59 min|1 h)/);
    await assertAccessible(page);
    await page.emulateMedia({ colorScheme: "dark" });
    await assertAccessible(page);

    await page.getByLabel("Large").check();
    await button(page, "Answer").click();
    await sees(page.getByRole("alert"), "needs an answer");
    await page.getByLabel("Milk").check();
    await page.getByLabel("Your own answer").fill("Ice");
    // A card that is just moving up takes no click, so each must have closed before the next is used.
    const answer = async (text, name) => {
      await button(card(page, text), name).click();
      await button(card(page, text), name).waitFor({ state: "detached" });
    };
    await answer("How big?", "Answer");
    const folder = card(page, "To fix the config");
    await folder.getByLabel("Folder", { exact: true }).fill(given);
    await folder.getByLabel("Writable").uncheck();
    await answer("To fix the config", "Allow");
    await answer("packages.test:443", "Allow");
    await answer("hello 1.2", "Deny");
    const [asked, directory, network, install] = (await Promise.all(sessions.map(results))).map(([it]) =>
      JSON.parse(it)
    );
    assert.deepEqual(asked, { answers: { Size: "Large", Extras: "Milk, Ice" } });
    assert.deepEqual(directory, { granted: true, path: given, writable: false });
    assert.deepEqual(network, { granted: true, hosts: ["packages.test:443"] });
    assert.equal(install.installed, false);
  },
);
