/** The program of a helper process: runs one job after another until its input closes. */
import { messageOf } from "../log.ts";
import { loadJob } from "./job.ts";
import { MessagePipe, type Reply, type Request } from "./messages.ts";

const [server, memoryBytes] = Deno.args.map(Number);
new Worker(new URL("./watchdog.ts", import.meta.url), { type: "module" }).postMessage({ server, memoryBytes });

// A terminal or a service manager signals the whole group. What becomes of a job is for the server to decide.
for (const signal of ["SIGINT", "SIGTERM"] as const) Deno.addSignalListener(signal, () => {});
// Standard output carries the replies, so a library must not print there.
console.log = console.info = console.debug = console.error;

const pipe = new MessagePipe<Reply, Request>(Deno.stdin.readable, Deno.stdout.writable);

/** False once the input has closed. */
async function runNextJob(): Promise<boolean> {
  const request = await pipe.receive();
  if (!request) return false;
  try {
    const job = await loadJob(request.module, request.name);
    await pipe.send({ kind: "started" });
    await pipe.send({ kind: "result", value: await job.run(request.input) });
  } catch (error) {
    await pipe.send({ kind: "error", message: messageOf(error) });
  }
  return true;
}

while (await runNextJob()) {
  // What one job left must not count against the memory of the next.
  if (Deno.memoryUsage().rss > memoryBytes! / 4) (Reflect.get(globalThis, "gc") as () => void)();
}
Deno.exit();
