import { failsAnyPrompt, type Model, ModelError, replyOrError } from "../../models/model.ts";
import type { HistoryEntry } from "../../store/messages.ts";
import { saveCompaction } from "../../store/sessions.ts";
import { textOf } from "../../store/views.ts";
import { headAndTail } from "../../support/text.ts";
import type { Engine } from "../engine.ts";
import type { Claim } from "../scheduler/claim.ts";
import type { ModelInput } from "./model-input.ts";

const SUMMARISER = "You are given the record of an AI agent's work for a user. Write the notes from which the agent " +
  "will go on, with nothing else to go by: what the user asked for and ruled out, what was refused, what has been " +
  "done and found (with exact paths, names and figures), and what is left. Reply with the notes alone.";
const SUMMARY_CHARS = 16_000;
const PIECE_CHARS = 4000;
const TRIES = 3;

/** Whether the last reply's token count leaves less than a fifth of the window that the settings give. */
export function nearlyFull({ model: { contextWindow }, history }: ModelInput): boolean {
  const usage = history.findLast(({ message }) => message.usage)?.message.usage;
  return Boolean(contextWindow && usage && usage.input + usage.output > 0.8 * contextWindow);
}

function transcriptOf({ message, calls, images }: HistoryEntry): string {
  const cut = (text: string): string => headAndTail(text, PIECE_CHARS);
  const called = calls.map((it) => `${it.name} ${cut(JSON.stringify(it.arguments))}\n${it.status}: ${cut(it.result!)}`);
  const shown = images.map(() => "[an image, which can no longer be seen]");
  return [`[${message.role}] ${cut(textOf(message.parts))}`, ...shown, ...called].join("\n");
}

/**
 * The model's summary of `record` or, if the model will not take it, the record's own head and tail. A failure that is
 * not about the record is given back instead, since a summary is permanent and an outage is not.
 */
async function summarise(
  { log }: Engine,
  claim: Claim,
  model: Model,
  record: string,
  room: number,
): Promise<string | ModelError> {
  const { session, turn } = claim.state;
  for (let tries = 0, size = room * 2; tries < TRIES; tries++, size /= 2) {
    const reply = await replyOrError(model, {
      sessionId: session.id,
      position: session.model_calls,
      preamble: { system: SUMMARISER, tools: [] },
      summary: headAndTail(record, size),
      history: [],
      signal: claim.signal,
      onDelta() {},
    });
    if (reply instanceof ModelError) {
      const { remedy, type } = reply.failure;
      if (remedy === "retry" || failsAnyPrompt(type)) return reply;
      log("warn", `cannot summarise: ${type}`, { session_id: session.id, turn_id: turn.id });
      continue;
    }
    const notes = textOf(reply.parts).trim();
    if (notes) return headAndTail(notes, Math.min(room, SUMMARY_CHARS));
  }
  return headAndTail(record, Math.min(room, SUMMARY_CHARS));
}

/**
 * Replaces what the model is sent of the history with a summary. The stored history stays whole. No earlier reply is
 * kept beside the summary, since signed reasoning is valid only after the prefix that it was made with. Gives the error
 * if the model is out of reach.
 */
export async function compact(
  engine: Engine,
  claim: Claim,
  { model, compaction: earlier, history }: ModelInput,
): Promise<"compacted" | "nothing to compact" | ModelError> {
  const { turn } = claim.state;
  const midTurn = turn.reply_position !== null;
  const older = midTurn ? history : history.slice(0, -1);
  if (older.length === 0) return "nothing to compact";
  const record = [earlier?.summary ?? "", ...older.map(transcriptOf)].join("\n\n").trim();
  // All that is known of the window is that this did not fit it, so the summary gets a quarter.
  const room = Math.max(1000, Math.floor(record.length / 4));
  const notes = await summarise(engine, claim, model, record, room);
  if (notes instanceof ModelError) return notes;
  const task = `\n\nGo on with the user's latest message, which was:\n\n${headAndTail(turn.prompt, SUMMARY_CHARS)}`;
  const summary = `The conversation so far no longer fits. These notes replace it:\n\n${notes}${midTurn ? task : ""}`;
  await claim.commit(async (change) => {
    await saveCompaction(change.db, turn.session_id, { through: older.at(-1)!.message.position, summary });
    change.emit("context_compacted", turn.id, { messages: older.length, summary });
  });
  return "compacted";
}
