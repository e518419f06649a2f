import { LIMITS } from "../../contract/mod.ts";
import type { CallRow, SessionRow, TurnRow } from "../../store/rows.ts";

/** All there is to a turn in progress. */
export interface TurnState {
  session: Readonly<SessionRow>;
  turn: TurnRow;
  /** Of the latest reply. */
  calls: CallRow[];
}

export type Step =
  | { kind: "call_model" }
  | { kind: "judge"; calls: CallRow[] }
  | { kind: "start"; call: CallRow }
  | { kind: "collect"; call: CallRow }
  | { kind: "wait" }
  | { kind: "cancel" }
  | { kind: "out_of_steps" };

export function callEnded(call: CallRow): boolean {
  return call.result !== null;
}

/** Started, and not known to be lost: something may be running that only its owner can stop. */
export function callInFlight(call: CallRow): boolean {
  return call.status === "started" && call.request_id === null;
}

function unjudged(call: CallRow): boolean {
  return call.status === "proposed" && call.request_id === null;
}

/**
 * The calls to judge together, given that the first of `open` is unjudged. Those after a `request_…` call are left
 * for later, since its answer may change what they are allowed.
 */
function judgeable(open: CallRow[]): CallRow[] {
  const barrier = open.findIndex((call) => call.name.startsWith("request_"));
  return (barrier < 0 ? open : open.slice(0, barrier + 1)).filter(unjudged);
}

/** What a turn does next. After an answer, after a crash and on another machine, it is this same question. */
export function nextStep({ session, turn, calls }: TurnState): Step {
  const open = calls.filter((call) => !callEnded(call));
  const next = open[0];
  if (next && callInFlight(next)) return { kind: "collect", call: next };
  if (session.cancelling) return { kind: "cancel" };
  if (!next) return { kind: turn.steps < LIMITS.stepsPerTurn ? "call_model" : "out_of_steps" };
  if (next.request_id !== null) return { kind: "wait" };
  if (next.status === "allowed") return { kind: "start", call: next };
  return { kind: "judge", calls: judgeable(open) };
}
