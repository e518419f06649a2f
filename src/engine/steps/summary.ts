import { failsAnyPrompt, type Model, ModelError, type Reply, replyOrError } from "../../models/model.ts";
import { LIMITS } from "../../contract/mod.ts";
import type { HistoryEntry } from "../../store/history.ts";
import { textOf } from "../../store/views.ts";
import { headAndTail } from "../../support/text.ts";
import type { Engine } from "../engine.ts";
import type { Claim } from "../scheduler/claim.ts";
import { countUsage } from "../state/budget.ts";
import { countIfAbandoned } from "./count-cancel.ts";

const SUMMARISER = "You are given the record of an AI agent's work for a user. Write the notes from which the agent " +
  "will go on, with nothing else to go by: every instruction of the user's that still holds, in the user's words, " +
  "what was refused, what has been done and found (with exact paths, names and figures), and what is left. " +
  "Reply with the notes alone.";
/** How much is shown of each reply, call and result: as a rule, and where the record would take many calls. */
const DETAIL_CHARS = { full: 4000, terse: 300 };
const MANY_PIECES = 8;
const LEAST_PIECE_CHARS = 2000;
/** Failures that do not say "too long". A shorter piece is tried all the same, since they may mean it. */
const MOST_UNEXPLAINED = 3;

/** What is to be summarised: an earlier summary, and the messages since. */
export interface Past {
  summary: string;
  entries: HistoryEntry[];
}

/** The user's words, in a prompt, an answer or the reason for a denial, are never cut. */
function transcriptOf({ message, calls, images }: HistoryEntry, detail: number): string {
  const cut = (text: string): string => headAndTail(text, detail);
  const text = message.role === "user" ? textOf(message.parts) : cut(textOf(message.parts));
  const called = calls.map(({ name, arguments: args, status, result }) => {
    const isAnswer = name === "ask_user" || status === "denied";
    return `${name} ${cut(JSON.stringify(args))}\n${status}: ${isAnswer ? result : cut(result!)}`;
  });
  const shown = images.map(() => "[an image, which can no longer be seen]");
  return [`[${message.source === "notice" ? "notice" : message.role}] ${text}`, ...shown, ...called].join("\n");
}

export function recordOf({ summary, entries }: Past, detail = DETAIL_CHARS.full): string {
  return [summary, ...entries.map((entry) => transcriptOf(entry, detail))].join("\n\n").trim();
}

/** Stands in for a summary that the model would not write. The user's messages get half of the room. */
function excerptsOf(past: Past, notes: string, room: number): string {
  const prompts = past.entries.filter(({ message }) => message.role === "user" && message.source !== "notice");
  const share = Math.max(200, Math.floor(room / 2 / prompts.length));
  const said = prompts.map(({ message }) => `[user] ${headAndTail(textOf(message.parts), share)}`).join("\n");
  return [
    "The model could not summarise all of it, so these are excerpts.",
    headAndTail(notes || past.summary, room / 4),
    headAndTail(said, Math.max(room / 2, 2000)),
    `The record ended:\n${recordOf(past).slice(-room / 4).toWellFormed()}`,
  ].filter(Boolean).join("\n\n");
}

/** The start of `record`, of at most `size` characters. It ends between messages or lines if it can. */
function firstPiece(record: string, size: number): string {
  if (record.length <= size) return record;
  const ends = ["\n\n[", "\n", " "].map((mark) => record.lastIndexOf(mark, size));
  return record.slice(0, ends.find((at) => at > size / 2) ?? size);
}

async function ask(engine: Engine, claim: Claim, model: Model, text: string): Promise<Reply | ModelError> {
  const { config } = engine;
  const { session } = claim.state;
  const reply = await replyOrError(model, {
    sessionId: session.id,
    position: session.model_calls,
    preamble: { system: SUMMARISER, tools: [] },
    summary: text,
    history: [],
    signal: claim.signal,
    onAbandoned: countIfAbandoned(engine, claim, model.name),
    onDelta() {},
  });
  if (reply.usage?.input || reply.usage?.output) {
    await claim.commit((change) => countUsage(change, config.prices, model.name, reply.usage));
  }
  return reply;
}

/** Whether `error` says nothing of the record. A summary is permanent and an outage is not. */
function isOutage({ failure: { type, remedy } }: ModelError, serverErrorsCount: boolean): boolean {
  if (failsAnyPrompt(type)) return true;
  return remedy === "retry" && type !== "EmptyReplyError" && !serverErrorsCount;
}

/**
 * The model's summary of `past`, in about `room` characters. A record that the model cannot take at once is given to it
 * piece by piece, each with its notes so far, so that it sees all of it. An outage is given back as its error.
 * `serverErrorsCount` is for a server that is thought to answer 500 to what is too long.
 */
export async function summarise(
  engine: Engine,
  claim: Claim,
  model: Model,
  past: Past,
  { room, serverErrorsCount }: { room: number; serverErrorsCount: boolean },
): Promise<string | ModelError> {
  let rest = recordOf(past);
  // A server that cuts long prompts would not complain, and a token is seldom less than two characters.
  let size = Math.max(LEAST_PIECE_CHARS, Math.min(rest.length, 1.5 * (model.contextWindow ?? Infinity)));
  let notes = "";
  for (let calls = 0, unexplained = 0; calls < LIMITS.summaryCalls && unexplained < MOST_UNEXPLAINED; calls++) {
    if (!notes && rest.length > MANY_PIECES * size) rest = recordOf(past, DETAIL_CHARS.terse);
    const piece = firstPiece(rest, size);
    const lead = notes && `Your notes on the record so far:\n\n${headAndTail(notes, size)}\n\nThe record goes on:\n\n`;
    const reply = await ask(engine, claim, model, lead + piece);
    if (reply instanceof ModelError && isOutage(reply, serverErrorsCount)) return reply;
    const written = reply instanceof ModelError || reply.stop_reason === "refusal" ? "" : textOf(reply.parts).trim();
    if (written) {
      notes = headAndTail(written, room);
      rest = rest.slice(piece.length);
      if (!rest) return notes;
      continue;
    }
    const tooLong = reply instanceof ModelError && reply.failure.remedy === "compact";
    if (!tooLong || size === LEAST_PIECE_CHARS) unexplained++;
    size = Math.max(LEAST_PIECE_CHARS, Math.ceil(Math.min(size, rest.length) / 2));
  }
  engine.log("warn", "cannot summarise", { session_id: claim.sessionId, turn_id: claim.state.turn.id });
  return excerptsOf(past, notes, room);
}
