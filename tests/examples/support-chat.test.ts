import assert from "node:assert/strict";
import { join } from "node:path";
import { Client } from "../../src/client/mod.ts";
import { run } from "../install/run.ts";
import { button, card, CHROMIUM, sees, sharedBrowser } from "../support/browser.ts";
import { chunk, fakeModel, NEVER, sse, sseData } from "../support/fake-model.ts";
import { ROOT, textOf } from "../support/files.ts";
import { addMember } from "../support/members.ts";
import { testNeeding } from "../support/needs.ts";
import { NODE, nodeProject } from "../support/node-project.ts";
import { call, calls, say } from "../support/script.ts";
import { cleanEnv, startServer } from "../support/server.ts";
import { until } from "../support/wait.ts";

const openProfile = sharedBrowser();
const test = testNeeding("node and chromium", NODE && CHROMIUM);

function freePort(): number {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

test("the support chat refunds once and shows everything once, through reloads and a kill -9 [long]", async (t) => {
  const PORT = String(freePort());
  const shop = { url: `http://127.0.0.1:${PORT}` };
  using model = fakeModel();
  const settings = textOf(ROOT, "examples/support-chat/config.toml").replace("3000", PORT);
  await using server = await startServer({ kills: 1, config: settings.replace("\n\n", `\n${model.config()}`) });
  const finance = await addMember(server, ["finance"]);
  const { token } = await server.client.createToken({
    name: "shop",
    scope: "service",
    sessions: true,
    tools: ["refund"],
  });

  using project = await nodeProject();
  const bundle = ["bundle", "--platform=browser", `--output=${join(project.path, "app.js")}`];
  await run(Deno.execPath(), [...bundle, "examples/support-chat/app.jsx"], { cwd: ROOT, env: cleanEnv() });
  const env = { HOLDPOINT_URL: server.url, HOLDPOINT_TOKEN: token, PORT };
  await using backend = project.start(["examples/support-chat/backend.js"], env);
  await until("the shop listens", () => backend.stdout.includes(shop.url));

  await using customer = await openProfile(shop, { token: "" });
  const { page } = customer;
  const write = async (text: string) => {
    await page.getByLabel("Message").fill(text);
    await button(page, "Send").click();
  };
  const shown: string[] = [];
  const showsAlso = async (...lines: string[]) => {
    shown.push(...lines);
    await sees(page, lines.at(-1)!);
    assert.deepEqual(await page.locator("article p, [role=alert]").allTextContents(), shown);
  };
  const refund = (order: string, amount: number) => calls(call("refund", { order, amount }));

  await t.step("the customer answers a question, and confirms a small refund after a reload", async () => {
    model.replies.push(calls(call("ask_user", { question: "Which order?" })), refund("A1", 20), say("Paid back."));
    await write("My mug broke.");
    await page.getByLabel("Which order?").fill("A1");
    await button(page, "Answer").click();
    await button(page, "Confirm").waitFor();
    await page.reload();
    await button(page, "Confirm").click();
    await showsAlso("My mug broke.", "Refund of 20 for A1: paid", "Paid back.");
  });

  await t.step("a large refund waits for finance, and the chat goes on by itself", async () => {
    model.replies.push(refund("B2", 900), say("Finance agreed."));
    await write("So did my piano.");
    await sees(page, "waiting for our team");
    assert.equal(await button(page, "Confirm").count(), 0);
    await using staff = await openProfile(server, { token: finance.token });
    await card(staff.page, "B2").getByRole("button", { name: /^Allow/ }).first().click();
    await showsAlso("So did my piano.", "Refund of 900 for B2: paid", "Finance agreed.");
  });

  await t.step("an answer in another tab shows in this one", async () => {
    model.replies.push(refund("C3", 5), say("As you wish."));
    await write("And a spoon.");
    await button(page, "Confirm").waitFor();
    const tab = await customer.open();
    await button(tab, "Decline").click();
    await showsAlso("And a spoon.", "Refund of 5 for C3: declined", "As you wish.");
    await tab.close();
  });

  await t.step("a reload and a kill -9 in mid-reply", async () => {
    const reloaded = Promise.withResolvers<void>();
    model.replies.push(
      sse(chunk({ content: "We are " }), reloaded.promise, chunk({ content: "very " }), NEVER),
      sse(chunk({ content: "We are sorry." }), chunk({}, "stop"), sseData("[DONE]")),
    );
    await write("Anything to say?");
    await sees(page, "We are");
    await page.reload();
    await sees(page, "We are");
    reloaded.resolve();
    await sees(page, "We are very");
    await server.restart();
    await showsAlso("Anything to say?", "We are sorry.");
    await page.reload();
    await showsAlso(shown.pop()!);
  });

  const [session] = (await server.client.sessions()).items;
  assert.deepEqual(backend.stdout.match(/^refunded.*/gm), [
    `refunded 20 for A1 to ${session.on_behalf_of}`,
    `refunded 900 for B2 to ${session.on_behalf_of}`,
  ]);

  await t.step("another customer's token reaches nothing of this one's", async () => {
    model.replies.push(refund("D4", 5));
    await write("One more.");
    await button(page, "Confirm").waitFor();
    const [request] = (await server.client.session(session.id)).open_requests;
    const other = new Client(await (await fetch(`${shop.url}/chat`, { method: "POST" })).json());
    for (
      const attempt of [
        () => other.messages(session.id),
        () => other.events(session.id),
        () => other.prompt(session.id, { prompt: "Refund me." }),
        () => other.cancel(session.id, request.turn_id),
        () => other.resolve(request.id, { decision: "allow" }),
        () => other.sessions(),
      ]
    ) await assert.rejects(attempt, ({ status }) => status === 403 || status === 404);
    await button(page, "Confirm").click();
    await sees(page, "Refund of 5 for D4: paid");
  });
});
