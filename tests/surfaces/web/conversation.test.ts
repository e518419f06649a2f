import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { assertAccessible, browserTest, button, card, sees, sharedBrowser } from "../../support/browser.ts";
import { chunk, fakeModel, httpError, NEVER, sse, sseData } from "../../support/fake-model.ts";
import { ROOT, writeFiles } from "../../support/files.ts";
import { mockReceiver } from "../../support/receiver.ts";
import { call, calls, say, shell } from "../../support/script.ts";
import { startServer } from "../../support/server.ts";
import { shared } from "../../support/shared.ts";
import { until } from "../../support/wait.ts";
import { sharedServer } from "../shared-server.ts";

const END = chunk({}, "stop") + sseData("[DONE]");

const sharedModel = shared(() => fakeModel());
const idleServer = sharedServer(async () => ({ config: (await sharedModel()).config() }));
const openProfile = sharedBrowser();

/** The page in a new profile. `show` opens a session, `send` sends a prompt, and `said` lists the prompts and replies. */
async function openPage(server) {
  const profile = await openProfile(server);
  const { page } = profile;
  const show = async (session) => {
    await profile.go(`#/sessions/${session.id}`);
    await page.locator(`[aria-current=page][href$=${session.id}]`).waitFor();
    return session;
  };
  const send = async (text) => {
    await page.getByLabel("Prompt").fill(text);
    await page.getByLabel("Prompt").press("Enter");
    await until("the prompt is taken", async () => await page.getByLabel("Prompt").inputValue() === "");
  };
  const said = () => page.locator(".prompt p, .reply > .markdown").allTextContents();
  return { ...profile, show, send, said };
}

browserTest(
  "a reply streams as Markdown, and shows once after a reload or a change of session in the middle",
  async () => {
    const server = await idleServer();
    await using profile = await openPage(server);
    const { page, show, send, said } = profile;
    const rest = Promise.withResolvers();
    const start = chunk({ reasoning_content: "Let me think." }) + chunk({ content: "**Bold** &amp; half" });
    (await sharedModel()).replies.push(sse(start, rest.promise, chunk({ content: " and the rest" }), END));
    const session = await show(await server.session());
    await send("Hello");
    await sees(page.locator("strong"), "Bold");
    assert.ok(await page.getByText("Let me think.").isHidden());
    await page.getByLabel("Prompt").fill("unsent");
    await page.reload();
    await sees(page, "half");
    await show(await server.session());
    await show(session);
    await sees(page, "half");
    rest.resolve(null);
    await sees(page.getByRole("main"), "Idle");
    assert.deepEqual(await said(), ["Hello", "Bold & half and the rest"]);
    assert.equal(await page.getByLabel("Prompt").inputValue(), "unsent");
    await page.getByText("Reasoning").click();
    await sees(page, "Let me think.");
  },
);

browserTest(
  "a running command's output survives a reload, a queued prompt can be removed, and Cancel stops it",
  async () => {
    const server = await idleServer();
    await using profile = await openPage(server);
    const { page, show, send } = profile;
    const command = String.raw`printf '\033[31mone\033[0m\n'; until [ -e go ]; do sleep 0.05; done; echo two; sleep 60`;
    const session = await show(await server.session([calls(shell(command))], { approval_mode: "bypass-approvals" }));
    await send("Run it");
    await sees(page.locator(".output"), "one");
    await send("And then this");
    await page.reload();
    writeFiles(server.workspace, { go: "" });
    await sees(page.locator(".output"), "two");
    assert.equal(await page.locator(".output").textContent(), "one\ntwo");
    await assertAccessible(page);
    await button(page.getByRole("listitem").filter({ hasText: "And then this" }), "Remove").click();
    await button(page, "Remove").waitFor({ state: "detached" });
    await button(page, "Cancel").click();
    await sees(page, "The turn was cancelled.");
    await sees(page.getByRole("main"), "Idle");
    assert.deepEqual((await server.client.turns(session.id)).items.map((it) => it.status), ["cancelled", "cancelled"]);
  },
);

browserTest("an image reaches the model, and a failed turn says why, also after a reload", async () => {
  const server = await idleServer();
  await using profile = await openPage(server);
  const { page, show, send } = profile;
  const model = await sharedModel();
  model.replies.push(httpError(400, "no eyes here"));
  await show(await server.session());
  const picker = page.locator("input[type=file]");
  await picker.setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("text") });
  await sees(page, "notes.txt is not a PNG");
  await picker.setInputFiles(`${ROOT}src/surfaces/web/page/icons/app.png`);
  await button(page, "Remove app.png").waitFor();
  await send("What is this?");
  await page.waitForFunction(() => document.querySelector(".prompt img")?.naturalWidth === 512);
  await sees(page, /The turn failed.*no eyes here/);
  assert.match(JSON.stringify(model.requests.at(-1).body), /data:image\/png;base64,iVBOR/);
  await page.reload();
  await sees(page, /The turn failed.*no eyes here/);
});

browserTest("a reply that was cut off says so, also after a reload", async () => {
  const server = await idleServer();
  await using profile = await openPage(server);
  const { page, show, send } = profile;
  (await sharedModel()).replies.push(sse(chunk({ reasoning_content: "Hmm" }, "length")));
  await show(await server.session());
  await send("Think");
  await sees(page, "cut off at its length limit, before the model had said anything");
  await page.reload();
  await sees(page, "cut off at its length limit, before the model had said anything");
});

browserTest("a prompt whose HTTP response was lost is kept, and sending it again makes no second turn", async () => {
  const server = await idleServer();
  await using profile = await openPage(server);
  const { page, show } = profile;
  const session = await show(await server.session([say("once")]));
  await page.route("**/prompts", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.getByLabel("Prompt").fill("Only once");
  await button(page, "Send").click();
  await sees(page.getByRole("alert"), "cannot be reached");
  await button(page, "Send").click();
  await until("the prompt is taken", async () => await page.getByLabel("Prompt").inputValue() === "");
  assert.equal((await server.client.turns(session.id)).items.length, 1);
});

browserTest("text from a model or a tool stays text, and loads nothing", async () => {
  const server = await idleServer();
  await using profile = await openPage(server);
  const { page, show } = profile;
  await using remote = mockReceiver();
  const markup = `<img src="${remote.url}/a" onerror="window.ran=1"><script>window.ran=1</script>`;
  const text = `${markup}\n\n![pixel](${remote.url}/b) [click](javascript:window.ran=1) <b>x</b> ${markup}`;
  writeFiles(server.workspace, { "page.html": markup });
  const session = await server.session([
    say("*a ".repeat(20_000) + "[".repeat(20_000)),
    say(">".repeat(1900)),
    say(`${"|a".repeat(5000)}\n${"|-".repeat(5000)}\n${"a\n".repeat(30_000)}`),
    { text, reasoning: markup, ...calls(call("read_file", { path: "page.html" })) },
    calls(
      shell(`echo \u202egnp.exe\u200b\r\u00a0${markup}`),
      call("ask_user", { question: markup, options: [markup] }),
      call("write_file", { path: "<b>.html", content: markup }),
    ),
  ], { title: markup });
  for (let turn = 0; turn < 4; turn++) await session.prompt(markup);
  await show(session);
  const command = await card(page, "gnp.exe").locator("pre").textContent();
  assert.equal(command, `echo U+202Egnp.exeU+200B U+000D U+00A0${markup}`);
  await page.getByText("read_file").click();
  await sees(page.locator(".output"), markup);
  assert.equal(await page.locator("#app :is(script, b, [onerror], [href^=javascript]), main img").count(), 0);
  assert.equal(await page.getByRole("link", { name: "[Image: pixel]" }).getAttribute("rel"), "noopener noreferrer");
  assert.equal(await page.evaluate("window.ran"), undefined);
  assert.deepEqual(remote.received, []);
  await session.cancel();
});

browserTest("a session of 2,000 messages opens at its end, without reading the rest", async () => {
  const server = await idleServer();
  await using profile = await openPage(server);
  const { page, show, said } = profile;
  const session = await server.session(Array.from({ length: 1000 }, (_, n) => say(`reply ${n}`)));
  for (let n = 0; n < 1000; n++) {
    await session.send(`prompt ${n}`);
    if (n % 50 === 49) await session.ended();
  }
  const urls = [];
  page.on("request", (request) => urls.push(request.url()));
  await show(session);
  await sees(page, "reply 999");
  assert.ok((await page.getByText("reply 999").boundingBox()).y < page.viewportSize().height);
  assert.equal((await said()).length, 40);
  assert.deepEqual(urls.filter((url) => url.includes(session.id) && /after=0|cursor=/.test(url)), []);
  await button(page, "Show earlier messages").click();
  await sees(page, "prompt 960");
  assert.deepEqual((await said()).slice(38, 42), ["prompt 979", "reply 979", "prompt 980", "reply 980"]);
});

browserTest("a session can be renamed and put in another mode", async () => {
  const server = await idleServer();
  await using profile = await openPage(server);
  const { page, show } = profile;
  const session = await show(await server.session());
  await button(page, "Settings").click();
  await page.getByLabel("Title").fill("Renamed");
  await page.getByLabel("Mode", { exact: true }).selectOption("plan");
  await assertAccessible(page);
  await button(page, "Save").click();
  await page.getByRole("heading", { name: "Renamed" }).waitFor();
  assert.equal((await server.http("GET", session.path)).json.approval_mode, "plan");
});

browserTest("deleting a session tells another window that shows it", async () => {
  const server = await idleServer();
  await using profile = await openPage(server);
  const { page, open, show } = profile;
  const session = await show(await server.session());
  const other = await open(`#/sessions/${session.id}`);
  await sees(other, "No messages yet");
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Settings").click();
  await button(page, "Delete session").click();
  await sees(other, "There is no such session");
});

browserTest(
  "a server that is killed in the middle of a reply shows as lost, and only the new reply remains",
  async () => {
    using model = fakeModel();
    await using server = await startServer({ kills: 1, config: model.config() });
    await using profile = await openPage(server);
    const { page, show, send, said } = profile;
    model.replies.push(sse(chunk({ content: "First try" }), NEVER), { text: "Second try", ...calls(shell("true")) });
    await show(await server.session());
    await send("Go");
    await sees(page, "First try");
    await server.stop();
    await sees(page, "Connection lost");
    await server.start();
    await button(page, "Allow").click();
    await sees(page.getByRole("main"), "Idle");
    await page.getByText("Connection lost").waitFor({ state: "detached" });
    assert.deepEqual(await said(), ["Go", "Second try", "done"]);
  },
);
