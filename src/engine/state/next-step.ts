import { callEnded } from "../../calls/call.ts";
import { FINAL_OUTPUT, LIMITS } from "../../contract/mod.ts";
import type { CallRow, SessionRow, TurnRow } from "../../store/rows.ts";
import { budgetIsSpent } from "./budget.ts";

/** All there is to a turn in progress. */
export interface TurnState {
  session: Readonly<SessionRow>;
  turn: Readonly<TurnRow>;
  /** The calls of the turn's latest reply. */
  calls: readonly CallRow[];
}

export type Step =
  | { kind: "call_model" }
  | { kind: "ask_for_budget" }
  | { kind: "judge" }
  | { kind: "start"; call: CallRow }
  | { kind: "collect"; call: CallRow }
  | { kind: "wait" }
  | { kind: "wait_for_worker"; call: CallRow }
  | { kind: "sleep" }
  | { kind: "cancel" }
  | { kind: "complete" }
  | { kind: "out_of_steps" };

/**
 * Started, and neither lost nor parked: something may be running that only the process that claims the turn can stop.
 */
function callInFlight(call: CallRow): boolean {
  return call.status === "started" && call.request_id === null && !call.run?.parked;
}

function stepBetweenReplies(session: TurnState["session"], turn: TurnState["turn"]): Step {
  if (turn.steps >= LIMITS.stepsPerTurn) return { kind: "out_of_steps" };
  return { kind: budgetIsSpent(session) ? "ask_for_budget" : "call_model" };
}

/**
 * Whether the latest reply gave the turn's output, and nothing has happened that the model would have to think over.
 */
function hasOutput({ session, turn, calls }: TurnState): boolean {
  if (!turn.output_schema || turn.unread_steering > 0 || session.message_count !== turn.reply_position) return false;
  return calls.some(({ name }) => name === FINAL_OUTPUT) && calls.every(({ status }) => status === "succeeded");
}

/** What a turn does next. Pure. After an answer, after a crash and on another machine, it is this same question. */
export function nextStep({ session, turn, calls }: TurnState): Step {
  if (turn.request_id && !session.cancelling) return { kind: "wait" };
  const next = calls.find((call) => !callEnded(call));
  if (next && callInFlight(next)) return { kind: "collect", call: next };
  if (session.cancelling) return { kind: "cancel" };
  if (hasOutput({ session, turn, calls })) return { kind: "complete" };
  if (session.waiting_for?.kind === "retry") return { kind: "sleep" };
  if (!next) return stepBetweenReplies(session, turn);
  if (next.request_id !== null) return { kind: "wait" };
  if (next.status === "started") {
    return { kind: next.run!.parked === "answered" ? "start" : "wait_for_worker", call: next };
  }
  if (next.status === "allowed") return { kind: "start", call: next };
  return { kind: "judge" };
}
