import { LIMITS } from "../contract/mod.ts";
import { coalesce } from "../support/coalesce.ts";
import { waitAtMost } from "../support/clock.ts";
import { type Log, logLine } from "../support/log.ts";

const FLUSH_MS = 200;

/**
 * A log that is written in the background, so a reader that falls behind cannot stop the server. Lines that do not
 * fit in the queue are dropped, and counted in a line of their own.
 */
export function queuedLog(output: Pick<typeof Deno.stderr, "write">): { log: Log } & AsyncDisposable {
  const encoder = new TextEncoder();
  let queue = "";
  let dropped = 0;
  const flush = coalesce(async () => {
    if (dropped > 0) queue += `${logLine("warn", "log lines dropped", { count: dropped })}\n`;
    let bytes = encoder.encode(queue);
    queue = "";
    dropped = 0;
    try {
      while (bytes.length > 0) bytes = bytes.subarray(await output.write(bytes));
    } catch { /* Nobody is reading the log any more. */ }
  });
  return {
    log(level, message, fields) {
      if (queue.length < LIMITS.logQueueChars) queue += `${logLine(level, message, fields)}\n`;
      else dropped++;
      flush();
    },
    [Symbol.asyncDispose]: () => waitAtMost(FLUSH_MS, flush()),
  };
}
