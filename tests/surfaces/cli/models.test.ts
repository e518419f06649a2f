import assert from "node:assert/strict";
import { chunk, fakeModel, sse } from "../../support/fake-model.ts";
import { Computer } from "../../support/terminal.ts";

Deno.test("a run whose reply is cut off prints it, says so in its last line, and exits 3", async () => {
  using model = fakeModel([sse(chunk({ content: "The answer is" }, "length"))]);
  using computer = new Computer({ "config.toml": model.config() });
  const { code, stdout, stderr } = await computer.run(["run", "go"]);
  assert.deepEqual({ code, stdout }, { code: 3, stdout: "The answer is\n" });
  assert.match(stderr, /outcome=model_error .* The reply was cut off at its length limit \(length\)\.\n$/);
});

Deno.test("doctor warns of Ollama's small window, and says how to widen it", async () => {
  using model = fakeModel();
  using computer = new Computer({ "config.toml": model.config(`[providers.ollama]\nbase_url = "${model.url}"`) });
  const { stdout } = await computer.run(["doctor", "--model", "ollama/qwen3"]);
  assert.match(stdout.replace(/\s+/g, " "), /Warning: .*OLLAMA_CONTEXT_LENGTH=32768.*context_window/);
});
