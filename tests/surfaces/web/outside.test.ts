import assert from "node:assert/strict";
import { join } from "node:path";
import { assertAccessible, browserTest, button, card, sees, sharedBrowser } from "../../support/browser.ts";
import { ROOT } from "../../support/files.ts";
import { REFUND_FORM } from "../../support/forms.ts";
import { ALLOW } from "../../support/script.ts";
import { HOLDPOINT } from "../../support/server.ts";
import { Computer, Running } from "../../support/terminal.ts";
import { sharedServer } from "../shared-server.ts";

const idleServer = sharedServer(() => ({ process: true }));
const openProfile = sharedBrowser();

browserTest("the release example, started twice and allowed on the page after a kill -9, deploys once", async () => {
  const server = await idleServer();
  const { token } = await server.client.createToken({ name: "ci", scope: "service" });
  using computer = new Computer();
  const launcher = `#!/bin/sh\nexec ${[Deno.execPath(), ...HOLDPOINT].map((word) => `'${word}'`).join(" ")} "$@"\n`;
  Deno.chmodSync(computer.file("holdpoint", launcher), 0o755);
  const PATH = `${computer.root}:${Deno.env.get("PATH")}`;
  const env = { ...computer.env, PATH, HOLDPOINT_URL: server.url, HOLDPOINT_TOKEN: token };
  const release = () => new Running(join(ROOT, "examples/ask/release.sh"), [], env, computer.workspace, "null");
  await using first = release();
  await using second = release();
  await Promise.all([first.says("Waiting for an answer"), second.says("Waiting for an answer")]);
  await server.restart();

  await using profile = await openProfile(server);
  const asked = card(profile.page, "Ship it?");
  await sees(asked, "./deploy.sh");
  assert.equal(await asked.locator("strong").textContent(), "7");
  assert.match(await asked.innerText(), /Asked by\s*ci/);
  assert.equal(await asked.getByText("ci", { exact: true }).count(), 1);
  await assertAccessible(profile.page);
  await button(asked, "Allow").click();

  const runs = (await Promise.all([first.ended, second.ended])).map(({ code, stdout }) => ({ code, stdout }));
  assert.deepEqual(runs.sort((a, b) => a.code - b.code), [
    { code: 0, stdout: "Deployed release 7.\n" },
    { code: 12, stdout: "" },
  ]);
  await sees(asked, "It ran, and succeeded");
});

browserTest("a form is filled in on the page, which keeps the entries through a refusal and a kill -9", async () => {
  const server = await idleServer();
  const { id } = await server.client.file(REFUND_FORM);
  await using profile = await openProfile(server);
  const form = card(profile.page, "Refund order 7");
  await form.getByLabel("Amount").fill("120");
  await form.getByLabel("voucher").check();
  await assertAccessible(profile.page);
  await button(form, "Submit").click();
  await sees(form, "must be at most 90");

  await server.restart();
  await form.getByLabel("Amount").fill("12.5");
  await button(form, "Submit").click();
  const { answer } = await server.client.request(id, { wait: 60 });
  assert.deepEqual(answer, { values: { amount: 12.5, method: "card", extras: ["voucher"], notify: true } });
  await sees(form, "amount: 12.5");
});

browserTest("a thread's page shows its requests and what became of each, with markup as text", async () => {
  const server = await idleServer();
  const { client } = server;
  const markup = "<img src=x onerror=alert(1)>";
  const done = await client.file({
    title: "Migrate",
    thread: "nightly",
    detail: { path: "a.sql", diff: "not a diff" },
  });
  await client.resolve(done.id, ALLOW);
  await client.claim(done.id, { claimant: "a" });
  const open = await client.file({ title: `Vacuum ${markup}`, body: markup, thread: "nightly" });

  await using profile = await openProfile(server);
  await card(profile.page, "Vacuum").getByRole("link", { name: "nightly" }).click();
  await sees(card(profile.page, "Migrate"), "it may have happened");
  assert.equal(await profile.page.locator("article img").count(), 0);
  await client.reportOutcome(done.id, { claimant: "a", status: "failed", result: "no disk" });
  await sees(card(profile.page, "Migrate"), "It ran, and failed: no disk");
  await client.withdraw(open.id);
  await sees(card(profile.page, "Vacuum"), "Withdrawn");
});
