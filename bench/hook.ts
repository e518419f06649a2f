/** What a connected agent waits for at a call that the policy does not name. */
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Gauges, median, millisecondsOf, repeat } from "./measure.ts";
import type { Model } from "./model.ts";
import { Server } from "./server.ts";

const RUNS = 20;
const POLICY = '[rules]\nask = ["run_shell(git push*)"]\ndeny = ["write_file(prices/)"]';

/** The whole process, started as Claude Code starts the entry that `connect` wrote. */
async function runHook(command: string, input: object): Promise<void> {
  const hook = new Deno.Command("/bin/sh", { args: ["-c", command], stdin: "piped", stdout: "piped" }).spawn();
  await new Blob([JSON.stringify(input)]).stream().pipeTo(hook.stdin);
  const { code, stdout } = await hook.output();
  if (code !== 0 || stdout.length > 0) throw new Error(`The call did not pass: ${new TextDecoder().decode(stdout)}`);
}

export async function hook(model: Model): Promise<object> {
  await using server = new Server(model, "off", POLICY);
  await server.start();
  const { workspace: cwd, env } = server;
  const main = fileURLToPath(new URL("../main.ts", import.meta.url));
  const args = ["run", "-A", main, "connect", "claude-code", "--project", cwd];
  await new Deno.Command(Deno.execPath(), { args, env, stderr: "inherit" }).output();
  const { hooks } = JSON.parse(Deno.readTextFileSync(join(cwd, ".claude", "settings.local.json")));

  const gauges = new Gauges(Deno.pid);
  const measure = async (event: string): Promise<object> => {
    const input = { hook_event_name: event, session_id: "s", cwd, tool_name: "Bash", tool_input: { command: "ls" } };
    const run = (): Promise<void> => runHook(hooks[event][0].hooks[0].command, input);
    await run();
    const before = gauges.cpuMs().children;
    const times = await repeat(RUNS, () => millisecondsOf(run));
    return { medianMs: median(times), worstMs: Math.max(...times), cpuMs: (gauges.cpuMs().children - before) / RUNS };
  };
  return { beforeCall: await measure("PreToolUse"), afterCall: await measure("PostToolUse") };
}
