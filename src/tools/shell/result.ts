import { join } from "node:path";
import type { Redactor } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { REVIEWER } from "../../policy/reviewer.ts";
import type { CallRow } from "../../store/rows.ts";
import { readBlocked } from "../sandbox/blocked.ts";
import { guardBehind, wasConfined } from "../sandbox/guards.ts";
import { LOST, type Outcome, type RunContext } from "../tool.ts";
import { finalOutput, liveOutput } from "./output.ts";
import type { Spool } from "./spool.ts";

const TIMED_OUT = 124;
const KILLED = 137;
const BLOCKED = "The sandbox blocked these sites. If the task needs them, call request_network_access.";
const TOO_SLOW = "The command timed out and was stopped. " +
  `If it needs longer, set timeout_seconds, to at most ${LIMITS.commandSecondsMax}, or set background.`;
const LEFT_RUNNING = "What the command left running was stopped when it ended. " +
  "To keep a server or a watcher running, run it without & and with background: true.";

/** What is known of a command that has ended, besides what its spool holds. */
export interface Ending {
  /** Whether a cancel stopped it. */
  stopped: boolean;
  /** How many bytes of its output have been sent as events. */
  streamed: number;
  warnings: string[];
}

export function approvalOf({ decisions }: Readonly<CallRow>): string {
  const { kind, name } = decisions.at(-1)!.by;
  if (kind === "user") return "approved by the user";
  if (name === REVIEWER) return "approved by the reviewer";
  return name === "grant" ? "approved by the user for this session" : `allowed by rule: ${name}`;
}

/** The fields of a result that name the sites which the session's proxies have turned away since `time`. */
export function blockedSince(sessionSpool: string, time: number): object {
  const blocked_sites = [...readBlocked(sessionSpool)].filter(([, at]) => at >= time).map(([site]) => site);
  return blocked_sites.length > 0 ? { blocked_sites, note: BLOCKED } : {};
}

/** The result of a command of which nothing is running. Safe to repeat. */
export async function resultOf(
  spool: Spool,
  { stopped, streamed, warnings }: Ending,
  { call, folders, run }: RunContext,
  redactor: Redactor,
): Promise<Outcome | typeof LOST> {
  const code = spool.exitCode() ?? (stopped ? KILLED : null);
  if (code === null) return LOST;
  const timedOut = spool.timedOut();
  const output = await finalOutput(spool, join(folders.output, `${run.id}.txt`), redactor);
  const guard = code !== 0 && wasConfined(spool.folder) && guardBehind(output);
  const result = JSON.stringify({
    exit_code: timedOut ? TIMED_OUT : code,
    output,
    approval: approvalOf(call),
    ...guard && { sandbox: guard },
    ...warnings.length > 0 && { warnings },
    ...spool.leftSomethingRunning() && !timedOut && !stopped && { left_running: LEFT_RUNNING },
    ...blockedSince(folders.spool, run.started_at),
    ...timedOut && { timed_out: true, note: TOO_SLOW },
    ...stopped && { note: "The turn was cancelled and the command was stopped." },
  });
  const status = stopped ? "cancelled" : code === 0 && !timedOut ? "succeeded" : "failed";
  return { status, result, output: liveOutput(spool, streamed, redactor, true)?.text };
}
