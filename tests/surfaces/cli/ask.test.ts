import assert from "node:assert/strict";
import { join } from "node:path";
import { requestFrom } from "../../../src/surfaces/cli/ask/request.ts";
import { exists, textOf, writeFiles } from "../../support/files.ts";
import { REFUND_FORM } from "../../support/forms.ts";
import { ALLOW } from "../../support/script.ts";
import { HOLDPOINT, TOKEN } from "../../support/server.ts";
import { Computer, CTRL_C, Running, terminalTest } from "../../support/terminal.ts";
import { sharedServer } from "../shared-server.ts";

const idleServer = sharedServer(() => ({ process: true }));

/** A computer that has only the server's state folder to find the server and its token by. */
async function setUp() {
  const server = await idleServer();
  writeFiles(server.home, { token: `${TOKEN}\n` });
  const computer = new Computer({}, { HOLDPOINT_HOME: server.home });
  const filed = async () => (await server.client.inbox({ wait: 60 })).items[0];
  return { server, client: server.client, computer, filed, [Symbol.dispose]: () => computer[Symbol.dispose]() };
}

Deno.test("ask prints the chosen option, also if the server came back on another port [long]", async () => {
  using it = await setUp();
  await using asking = it.computer.spawn(
    ["ask", "Where?", "--option", "eu", "--option", "us", "--body", "-"],
    {},
    "piped",
  );
  await asking.send("From *stdin*", true);
  await asking.says("Waiting for an answer");
  const { id, body } = await it.filed();
  assert.equal(body, "From *stdin*");
  it.server.url = "";
  await it.server.restart();
  await assert.rejects(it.server.client.resolve(id, { answer: "mars" }), { status: 422 });
  await it.server.client.resolve(id, { answer: "us" });
  const { code, stdout } = await asking.ended;
  assert.deepEqual({ code, stdout }, { code: 0, stdout: "us\n" });
});

Deno.test("ask exits with 10 after a denial, tells its reason, and runs nothing", async () => {
  using it = await setUp();
  const asking = it.computer.run(["ask", "Go?", "--", "touch", "ran"]);
  await it.client.resolve((await it.filed()).id, { decision: "deny", reason: "not on a Friday" });
  const { code, stderr } = await asking;
  assert.equal(code, 10);
  assert.match(stderr, /denied by admin \(api\): not on a Friday/);
  assert.ok(!exists(it.computer.workspace, "ran"));
});

Deno.test("ask exits with 11 once the request expires, and --json prints it", async () => {
  using it = await setUp();
  const { code, stdout } = await it.computer.run(["ask", "Go?", "--timeout-seconds", "0.05", "--json"]);
  assert.equal(code, 11);
  assert.equal(JSON.parse(stdout).status, "expired");
});

Deno.test("ask says that the key of an expired request cannot ask again", async () => {
  using it = await setUp();
  const ask = () => it.computer.run(["ask", "Go?", "--timeout-seconds", "0.05", "--key", "expired-key"]);
  await ask();
  const { code, stderr } = await ask();
  assert.equal(code, 11);
  assert.match(stderr, /has expired\n.*To ask anew, use another key/);
});

Deno.test("ask shows a command as it will run, records its failure and exits with its code", async () => {
  using it = await setUp();
  const asking = it.computer.run(["ask", "Go?", "--", "sh", "-c", 'echo "$0"; exit 3', "it's --key"]);
  const { id, detail } = await it.filed();
  assert.equal(detail.command, `sh -c 'echo "$0"; exit 3' 'it'\\''s --key'`);
  await it.client.resolve(id, ALLOW);
  const { code, stdout } = await asking;
  assert.deepEqual({ code, stdout }, { code: 3, stdout: "it's --key\n" });
  assert.partialDeepStrictEqual((await it.client.request(id)).outcome, { status: "failed", result: { exit_code: 3 } });
});

Deno.test("ask passes a SIGTERM on to its command, and still records the outcome", async () => {
  using it = await setUp();
  await using asking = it.computer.spawn(["ask", "Go?", "--", "sh", "-c", "echo begun; exec sleep 60"]);
  const { id } = await it.client.resolve((await it.filed()).id, ALLOW);
  await asking.says("begun");
  assert.equal((await asking.kill("SIGTERM")).code, 143);
  assert.equal((await it.client.request(id)).outcome.status, "failed");
});

terminalTest("Ctrl-C withdraws the request of ask", async () => {
  using it = await setUp();
  await using terminal = it.computer.terminal(["ask", "Go?"]);
  const { id } = await it.filed();
  await terminal.send(CTRL_C);
  assert.equal((await terminal.ended).code, 130);
  assert.equal((await it.client.request(id)).status, "cancelled");
});

Deno.test("ask refuses a command line that could run the wrong thing, or run it twice", async () => {
  const refusals = [
    [["Ship", "it"], null, {}, /put the title in quotes/],
    [["./deploy.sh"], ["./deploy.sh"], {}, /give a title/],
    [["Go?"], [], {}, /no command after --/],
    [["Go?", "true"], ["true"], { option: ["yes", "no"] }, /--option cannot be used with a command/],
    [["Go?", "true"], ["true"], { key: "" }, /--key is empty/],
  ];
  for (const [operands, command, options, message] of refusals) {
    await assert.rejects(requestFrom(operands, command, options), { exitCode: 2, message });
  }
});

terminalTest(
  "a form is filled in at the terminal, which asks again only for the field that was refused [long]",
  async () => {
    using it = await setUp();
    const { id } = await it.client.file(REFUND_FORM);
    await using terminal = it.computer.terminal(["inbox"]);
    assert.match(
      await terminal.answer("12.5"),
      /Refund order 7\n.*never.*\n.*Asked by: admin\n.*Amount\n.*from 1 to 90/,
    );
    await terminal.answer("nobody");
    await it.server.restart();
    assert.match(await terminal.answer("-"), /keep Back to the card/);
    await terminal.answer("2, 1");
    await terminal.answer("n");
    assert.match(await terminal.answer("ana@example.com"), /must be an email address[^]*2 of 5/);
    const { answer } = await it.client.request(id, { wait: 60 });
    const values = {
      amount: 12.5,
      email: "ana@example.com",
      method: "card",
      extras: ["apology", "voucher"],
      notify: false,
    };
    assert.deepEqual(answer, { values });
  },
);

Deno.test("inbox answer fills in a form by name", async () => {
  using it = await setUp();
  const { id } = await it.client.file(REFUND_FORM);
  const given = ["amount=5", "method=credit", "extras=voucher", "extras=apology"];
  assert.equal((await it.computer.run(["inbox", "answer", id, ...given])).code, 0);
  const values = { amount: 5, method: "credit", extras: ["voucher", "apology"], notify: true };
  assert.deepEqual((await it.client.request(id)).answer, { values });
});

const script = (text) => `#!/bin/sh\necho ${text} >> ledger\n`;

function writeProgram(folder, text) {
  writeFiles(folder, { "deploy.sh": script(text) });
  Deno.chmodSync(join(folder, "deploy.sh"), 0o755);
}

for (const command of [["./deploy.sh"], ["sh", "deploy.sh"], ["deploy.sh"]]) {
  Deno.test(`ask does not run ${command.join(" ")} once it has been rewritten, and withdraws the yes`, async () => {
    using it = await setUp();
    const { workspace } = it.computer;
    writeProgram(workspace, "shown");
    const asking = it.computer.run(["ask", "Go?", "--", ...command], { PATH: `${workspace}:${Deno.env.get("PATH")}` });
    const { id, detail } = await it.filed();
    assert.deepEqual(detail.scripts.map(({ path }) => path), [join(workspace, "deploy.sh")]);
    writeProgram(workspace, "swapped");
    await it.client.resolve(id, ALLOW);
    const { code, stderr } = await asking;
    assert.equal(code, 13);
    assert.match(stderr, /deploy\.sh is not as it was/);
    assert.ok(!exists(workspace, "ledger"));
    assert.partialDeepStrictEqual(await it.client.request(id), { status: "cancelled", claimed_at: null });
  });
}

Deno.test("ask with a key holds a script to what the first ask showed, and finds that it has run", async () => {
  using it = await setUp();
  const { workspace } = it.computer;
  const ask = (key) => it.computer.spawn(["ask", "Go?", "--key", key, "--", "./deploy.sh"]);
  writeProgram(workspace, "shown");
  const first = ask("ran");
  await it.client.resolve((await it.filed()).id, ALLOW);
  assert.equal((await first.ended).code, 0);
  const killed = ask("waited");
  const { id } = await it.filed();
  await killed.kill("SIGKILL");
  writeProgram(workspace, "swapped");
  await it.client.resolve(id, ALLOW);
  assert.deepEqual([(await ask("ran").ended).code, (await ask("waited").ended).code], [12, 13]);
  assert.equal(textOf(workspace, "ledger"), "shown\n");
});

Deno.test("ask withdraws its request when its terminal is closed", async () => {
  using it = await setUp();
  await using asking = it.computer.spawn(["ask", "Go?"]);
  await asking.says("Waiting for an answer");
  const { id } = await it.filed();
  assert.equal((await asking.kill("SIGHUP")).code, 129);
  assert.equal((await it.client.request(id)).status, "cancelled");
});

Deno.test("ask under nohup goes on waiting when its terminal is closed", async () => {
  using it = await setUp();
  const env = { HOLDPOINT_HOME: it.server.home };
  await using asking = new Running(
    "nohup",
    [Deno.execPath(), ...HOLDPOINT, "ask", "Go?"],
    env,
    it.computer.workspace,
    "null",
  );
  await asking.says("Waiting for an answer");
  const ended = asking.kill("SIGHUP");
  await it.client.resolve((await it.filed()).id, ALLOW);
  assert.equal((await ended).code, 0);
});

Deno.test("ask sends a body as text, unless it is told that it is Markdown", async () => {
  const formatOf = async (options) =>
    (await requestFrom(["Apply?"], null, { body: "- a\n+ b", ...options })).body_format;
  assert.deepEqual([await formatOf({}), await formatOf({ markdown: true })], ["text", "markdown"]);
});
