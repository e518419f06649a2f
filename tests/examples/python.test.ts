import assert from "node:assert/strict";
import { join } from "node:path";
import { fakeModel } from "../support/fake-model.ts";
import { ROOT, tempFolder, textOf } from "../support/files.ts";
import { findProgram, testNeeding } from "../support/needs.ts";
import { startProcess } from "../support/node-project.ts";
import { cleanEnv, startServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";
import { until } from "../support/wait.ts";
import { refundThenRepeat } from "./refund-model.ts";

const PYTHON = findProgram("langgraph-python");
const test = testNeeding("langgraph-python", PYTHON);
const EXAMPLES = join(ROOT, "examples/python");
const sharedServer = shared(() => startServer());

/** Runs Python beside the examples, in a folder and with a token of its own. */
async function project() {
  const server = await sharedServer();
  const resources = new AsyncDisposableStack();
  const cwd = resources.use(tempFolder()).path;
  const env = cleanEnv({
    HOLDPOINT_URL: server.url,
    HOLDPOINT_TOKEN: (await server.client.createToken({ name: "python", scope: "service" })).token,
    OPENAI_BASE_URL: resources.use(fakeModel([], refundThenRepeat)).url,
    OPENAI_API_KEY: "fake",
    LANGSMITH_TRACING: "false",
    PYTHONPATH: EXAMPLES,
    PYTHONDONTWRITEBYTECODE: "1",
  });
  const start = (...args) => resources.use(startProcess(PYTHON!, args, { cwd, env }));
  return {
    server,
    start,
    script: (code) => start("-c", `from holdpoint import *\n${code}`),
    refunds: () => textOf(cwd, "refunds.txt"),
    request: async (id) => (await server.http("GET", `/v1/inbox/${id}`)).json,
    asked: (running) =>
      until("it asks", async () => {
        assert.doesNotMatch(running.stderr, /Traceback/);
        return (await server.client.inbox()).items[0];
      }),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

const RUN_AND_REPLAY = `
from agent import *
print(run({"messages": [{"role": "user", "content": "Refund order 7"}]}))
paused = next(it for it in graph.get_state_history(THREAD) if it.next == ("tool",))
graph.update_state(paused.config, {"messages": []}, as_node="model")
print(run(None))`;

test("the LangGraph agent pauses through a kill -9, takes an edit, and runs nothing on a replay [long]", async () => {
  await (await sharedServer()).expectKills();
  await using python = await project();
  const first = python.script(RUN_AND_REPLAY);
  const { id } = await python.asked(first);
  await python.server.restart();
  assert.equal(python.refunds(), "");
  await python.server.client.resolve(id, { decision: "allow", arguments: { order: "8" } });
  assert.equal((await first.ended()).stdout, "Refunded order 8.\nNot run: claimed.\n", first.stderr);
  const again = await python.start(join(EXAMPLES, "agent.py"), "Refund order 7").ended();
  assert.deepEqual(again, { code: 0, stdout: "Not run: claimed.\n", stderr: "" });
  assert.equal(python.refunds(), "8\n");
  assert.equal((await python.request(id)).outcome.result, "Refunded order 8.");
});

test("the LangGraph agent tells its model why a refund was denied [long]", async () => {
  await using python = await project();
  const running = python.start(join(EXAMPLES, "agent.py"), "Refund order 7");
  await python.server.client.resolve((await python.asked(running)).id, { decision: "deny", reason: "Too late" });
  assert.equal((await running.ended()).stdout, "Not run: denied. Too late\n");
  assert.equal(python.refunds(), "");
});

test("Python's gate records what its work raises, and its key stays used once the request is deleted", async () => {
  await using python = await project();
  const code = 'print(gate({"title": "Go?", "key": "k"}, lambda _: 1 / 0).why)';
  const running = python.script(code);
  const { id, session_id } = await python.asked(running);
  await python.server.client.resolve(id, { decision: "allow" });
  assert.match((await running.ended()).stderr, /ZeroDivisionError/);
  assert.partialDeepStrictEqual((await python.request(id)).outcome, { status: "failed", result: "division by zero" });
  await python.server.http("DELETE", `/v1/sessions/${session_id}`);
  assert.equal((await python.script(code).ended()).stdout, "claimed\n");
});

test("Python's gate runs nothing for a request that expires", async () => {
  await using python = await project();
  const { stdout } = await python.script('print(gate({"title": "Go?", "timeout_seconds": 0.05}, print).why)').ended();
  assert.equal(stdout, "expired\n");
});

test("Python's ask raises the server's refusal, with its cause", async () => {
  await using python = await project();
  const { stderr } = await python.script('ask({"title": "Go?", "titel": "x"})').ended();
  assert.match(stderr, /holdpoint\.Problem: .*titel.*\(422 /);
});

test("Ctrl-C withdraws a Python request that has no key", async () => {
  await using python = await project();
  // The hook sends the signal as the wait begins, when the request is known to have been filed.
  const running = python.script(`
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def interrupt(event, args):
    if event == "urllib.Request" and "?wait" in args[0]:
        print(args[0].split("?")[0].split("/")[-1])
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
ask({"title": "Go?"})`);
  const { stdout, stderr } = await running.ended();
  assert.match(stderr, /KeyboardInterrupt/);
  assert.equal((await python.request(stdout.trim())).status, "cancelled");
});
