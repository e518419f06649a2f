/**
 * A thread that kills its helper process when the server has died or the memory limit is passed. The helper's main
 * thread may be too busy to notice either.
 */
import process from "node:process";

const CHECK_MS = 100;

addEventListener("message", (event) => {
  const { server, memoryBytes } = (event as MessageEvent<{ server: number; memoryBytes: number }>).data;
  setInterval(() => {
    if (process.ppid !== server || Deno.memoryUsage().rss > memoryBytes) Deno.kill(Deno.pid, "SIGKILL");
  }, CHECK_MS);
});
