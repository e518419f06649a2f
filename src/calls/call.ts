import type { Arguments, CallEnd, Decision } from "../contract/mod.ts";
import type { CallRow, CallRun } from "../store/rows.ts";

/** How a call ended. */
export interface Ending {
  status: CallEnd;
  result: string;
  /** The end of the live output, which shares the result's commit. */
  output?: string;
}

/** A decision about a call, less what the commit that stores it knows. */
export type NewDecision = Omit<Decision, "request_id" | "at">;

/** What a call that is allowed may run with. */
export type Consent = Partial<Pick<CallRow, "binding" | "edited_arguments">>;

/** The columns of a call that nothing has happened to. */
export const PROPOSED = {
  status: "proposed",
  request_id: null,
  streamed: 0,
  binding: null,
  run: null,
  decisions: [] as Decision[],
  edited_arguments: null,
  result: null,
  owner: null,
  offered_at: null,
  claimant: null,
  lease_until: null,
  claim: null,
  checked_arguments: null,
} as const satisfies Partial<CallRow>;

/** What the call runs with: a person's edit, if there is one. */
export function argumentsOf(call: Pick<CallRow, "arguments" | "edited_arguments">): Arguments {
  return call.edited_arguments ?? call.arguments;
}

export function callEnded(call: Pick<CallRow, "result">): boolean {
  return call.result !== null;
}

/**
 * `run`, with what it inherits. A call is started again with the input that it asked for, or still "started" after a
 * run that took no effect. Any other earlier run was lost.
 */
export function nextRun({ status, run: earlier }: Readonly<CallRow>, run: CallRun): CallRun {
  if (!earlier) return run;
  if (earlier.parked === "answered") return { ...run, started_at: earlier.started_at, after_loss: earlier.after_loss };
  if (status !== "started") return { ...run, after_loss: true };
  return { ...run, after_loss: earlier.after_loss, false_starts: (earlier.false_starts ?? 0) + 1 };
}
