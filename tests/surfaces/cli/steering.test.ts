import assert from "node:assert/strict";
import { editLine } from "../../../src/surfaces/cli/terminal/line-editor.ts";
import { fakeModel } from "../../support/fake-model.ts";
import { exists } from "../../support/files.ts";
import { call, calls, say } from "../../support/script.ts";
import { Computer, terminalTest } from "../../support/terminal.ts";

const write = calls(call("write_file", { path: "a", content: "" }));

Deno.test("a line is edited with the terminal's usual keys, and pasted lines stay together", () => {
  assert.equal(editLine("a 😀", "\x7f\x1b[Ab").draft, "a b");
  assert.equal(editLine("😀 one two ", "\x17").draft, "😀 one ");
  assert.deepEqual(editLine("x", "\x15one\r\ntwo\rthr"), { draft: "thr", entered: "one\ntwo", closed: false });
});

terminalTest("a line that a card interrupts steers, and its end does not answer the card", async () => {
  const reply = Promise.withResolvers<object>();
  using model = fakeModel([() => reply.promise]);
  using computer = new Computer({ "config.toml": model.config() });
  await using run = computer.terminal(["run", "go"]);
  await run.says("Waiting for the model");
  await run.send("please retr");
  await run.says("please retr");
  reply.resolve(write);
  await run.says("Finish your line");
  await run.send("y\n");
  await run.answer("n");
  assert.equal((await run.ended).code, 0);
  assert.ok(!exists(computer.workspace, "a"));
  assert.equal(model.requests.at(-1).body.messages.at(-1).content, "please retry");
  assert.equal(computer.record(run).json("messages").at(-2).content, "please retry");
});

terminalTest("a line that is finished after the turn has ended starts another, which the run follows", async () => {
  const reply = Promise.withResolvers<object>();
  using model = fakeModel([() => reply.promise, say("second")]);
  using computer = new Computer({ "config.toml": model.config() });
  await using run = computer.terminal(["run", "go"]);
  await run.says("Waiting for the model");
  await run.send("one mo");
  await run.says("one mo");
  reply.resolve(say("first"));
  await run.says("first");
  await run.send("re\n");
  assert.equal((await run.ended).code, 0);
  assert.equal(model.requests.at(-1).body.messages.at(-1).content, "one more");
  assert.equal(computer.record(run).json("summary").reply, "second");
});

Deno.test("--json prints the summary with the output, and --fail-on-denial exits with 4", async () => {
  using computer = new Computer();
  const schema = computer.file("schema.json", '\ufeff{"type": "array"}\r\n');
  const script = [write, calls(call("final_output", { value: [1] }))];
  const { code, stdout } = await computer.run(
    computer.scripted(script, "--json", "--output-schema", schema, "--fail-on-denial"),
  );
  assert.equal(code, 4);
  assert.partialDeepStrictEqual(JSON.parse(stdout), { outcome: "completed", output: [1], calls: { denied: 1 } });
});

Deno.test("--output-schema alone prints the output", async () => {
  using computer = new Computer();
  const schema = computer.file("schema.json", '{"type": "object"}');
  const script = [calls(call("final_output", { ok: true }))];
  assert.partialDeepStrictEqual(await computer.run(computer.scripted(script, "--output-schema", schema)), {
    code: 0,
    stdout: '{"ok":true}\n',
  });
});
