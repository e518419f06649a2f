import { Bell } from "../../support/bell.ts";
import type { Spool } from "./spool.ts";
import { GRACE_SECONDS } from "./wrapper.ts";

const POLL_MS = 50;
/** After the shell exits, how long what it left in the background may go on printing. */
const DRAIN_MS = 150;
/** How long a wrapper that has created its claim may take to write its id there. */
const CLAIM_MS = 1000;

export interface Watch {
  /** When the wrapper exits, if this process started it. */
  exited?: Promise<unknown>;
  signal: AbortSignal;
  /** Whether the abort means that the command is to be stopped, rather than left to run. */
  cancelled(): boolean;
  /** Called while the command runs, to pass on its output. */
  progress(): Promise<void>;
}

/**
 * Waits until nothing of the command is running. "stopped" means that a cancel ended it. Throws if told to let go.
 * The same loop serves a command that this process started and one that it inherited.
 */
export async function follow(spool: Spool, watch: Watch): Promise<"ended" | "stopped"> {
  const bell = new Bell();
  const ring = (): void => bell.ring();
  const began = performance.now();
  let gone = false;
  let killAt = Infinity;
  let stopped = false;
  watch.exited?.finally(() => {
    gone = true;
    ring();
  });
  watch.signal.addEventListener("abort", ring);
  try {
    for (let seen = 0;; seen = bell.rings) {
      if (watch.exited && !gone) await bell.wait(seen, POLL_MS);
      const starting = spool.group() === null && (watch.exited !== undefined || performance.now() < began + CLAIM_MS);
      if (gone || !(starting || spool.wrapperIsRunning())) break;
      if (spool.exitCode() !== null) killAt = Math.min(killAt, performance.now() + DRAIN_MS);
      else if (watch.cancelled() && !stopped) {
        if (spool.preventStart()) return "stopped";
        stopped = spool.group() !== null;
        if (stopped) killAt = performance.now() + GRACE_SECONDS * 1000;
        spool.signal("SIGTERM");
      }
      if (performance.now() >= killAt) spool.signal("SIGKILL");
      if (!watch.cancelled()) watch.signal.throwIfAborted();
      await watch.progress();
      if (!watch.exited) await bell.wait(seen, POLL_MS);
    }
  } finally {
    watch.signal.removeEventListener("abort", ring);
  }
  // The wrapper alone was killed. What it started must not run on behind a request to run it again.
  if (spool.exitCode() === null) spool.signal("SIGKILL");
  return stopped ? "stopped" : "ended";
}
