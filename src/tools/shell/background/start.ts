import type { Redactor } from "../../../config/secrets.ts";
import { sleep } from "../../../support/clock.ts";
import { neverEntered } from "../../sandbox/entry.ts";
import { AGAIN, CANCEL, LOST, type RunContext, type RunResult } from "../../tool.ts";
import { sandboxMayWorkNextTime } from "../collect.ts";
import { approvalOf } from "../result.ts";
import { logLength } from "./log.ts";
import type { Process } from "./process.ts";
import { report } from "./report.ts";
import type { Supervisor } from "./supervisor.ts";

const POLL_MS = 25;
/** Output counts as complete after this much silence. */
const QUIET_MS = 500;
const LONGEST_MS = 3000;
/** How long the wrapper and the sandbox may take to begin the command, before the wait for its output. */
const BEGIN_MS = 30_000;

/** Waits until the process has printed past `offset` and fallen silent, or has ended; but only for a few seconds. */
export async function awaitOutput(process: Process, offset: number, signal: AbortSignal): Promise<void> {
  const longest = performance.now() + LONGEST_MS;
  let deadline = longest;
  while (process.isAlive() && !signal.aborted && performance.now() < deadline) {
    const length = logLength(process.spool.folder);
    if (length > offset) deadline = Math.min(longest, performance.now() + QUIET_MS);
    offset = length;
    await sleep(POLL_MS, signal);
  }
}

async function awaitBeginning(process: Process, signal: AbortSignal): Promise<void> {
  const { spool } = process;
  const deadline = performance.now() + BEGIN_MS;
  const pending = (): boolean => process.isAlive() && (spool.group() === null || neverEntered(spool.folder));
  while (pending() && !signal.aborted && performance.now() < deadline) await sleep(POLL_MS, signal);
}

/** The result of the call that starts a process, whichever server spawned its wrapper. Safe to repeat. */
export async function firstResult(
  process: Process,
  context: RunContext,
  supervisor: Supervisor,
  redactor: Redactor,
): Promise<RunResult> {
  const { signal, call, run } = context;
  await supervisor.sweep();
  await awaitBeginning(process, signal);
  await awaitOutput(process, 0, signal);
  const cancelled = signal.reason === CANCEL;
  if (cancelled) await supervisor.stop([process]);
  else signal.throwIfAborted();

  const status = process.status();
  if (status === "lost") return LOST;
  if (status === "exited" && sandboxMayWorkNextTime(process.spool, run)) {
    process.discard();
    return AGAIN;
  }
  await supervisor.sweep();
  const result = JSON.stringify({ ...report(process, context, redactor), approval: approvalOf(call) });
  if (cancelled) return { status: "cancelled", result };
  const fine = status === "running" || (status === "exited" && process.spool.exitCode() === 0);
  return { status: fine ? "succeeded" : "failed", result };
}
