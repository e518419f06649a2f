import { PROPOSED } from "../../calls/call.ts";
import type { Redactor } from "../../config/secrets.ts";
import { type Arguments, FINAL_OUTPUT, LIMITS } from "../../contract/mod.ts";
import type { RawCall, Reply } from "../../models/model.ts";
import type { Change } from "../../store/change.ts";
import { callIdIsUsed } from "../../store/messages.ts";
import type { CallRow, MessageRow, Part } from "../../store/rows.ts";
import { messageView, textOf } from "../../store/views.ts";
import { headAndTail, jsonShape } from "../../support/text.ts";
import { contextOf } from "../context.ts";
import type { OutputCheck } from "../output-schema.ts";
import { turnCalls } from "../state/calls.ts";
import { askForOutput, checkOutput } from "../state/output.ts";
import { endTurn } from "../state/turns.ts";
import type { Proposal } from "./judge.ts";
import { CUT_OFF } from "./repeats.ts";
import { askForRealCall, hasCallAsText } from "./text-calls.ts";

const CALL_ID = /^[A-Za-z0-9_-]{1,40}$/;
const NOT_WHOLE = { length: CUT_OFF, refusal: "Not run: the reply was refused." };
const NOT_AN_OBJECT = "Invalid arguments: they are not a JSON object, so nothing ran. " +
  'Send them again as one object, such as {"name": "value"}.';
const TOO_MANY_VALUES = `Not run: the calls of this reply have more than the limit of ${LIMITS.argumentValues} JSON ` +
  "values in their arguments. Send less at a time.";

/** Null unless `input` is a JSON object. No input at all is an empty one. */
function parseArguments(input: string, depth: number): Arguments | null {
  if (!input.trim()) return {};
  if (depth > LIMITS.jsonDepth) return null;
  try {
    const value = JSON.parse(input);
    return value && typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}

function parseCalls(calls: RawCall[]): { parsed: (Arguments | null)[]; hasTooMany: boolean } {
  const shapes = calls.map(({ input }) => jsonShape(input));
  const hasTooMany = shapes.reduce((sum, { values }) => sum + values, 0) > LIMITS.argumentValues;
  const parsed = calls.map(({ input }, at) => hasTooMany ? null : parseArguments(input, shapes[at]!.depth));
  return { parsed, hasTooMany };
}

const FEW_CALLS = 4;

/** The calls of a short, whole reply, if each names a tool that was offered. They can be judged before it is stored. */
export function plainCalls({ parts, stop_reason }: Reply, offered: { name: string }[]): Proposal[] | null {
  const calls = parts.filter((part) => part.type === "call");
  const isPlain = ({ name, input }: RawCall): boolean =>
    input.length < LIMITS.inlineChars && name !== FINAL_OUTPUT && offered.some((tool) => tool.name === name);
  if (stop_reason !== "end" || calls.length === 0 || calls.length > FEW_CALLS || !calls.every(isPlain)) return null;
  const { parsed } = parseCalls(calls);
  if (parsed.includes(null)) return null;
  return calls.map(({ name }, position) => ({ ...PROPOSED, name, position, arguments: parsed[position]! }));
}

/** Providers reuse ids, and an old approval must never match a new call. */
async function uniqueIds(change: Change, calls: RawCall[]): Promise<string[]> {
  const ids: string[] = [];
  const { db, session } = change;
  // A history of one prompt has no calls.
  const isUsed = async (id: string): Promise<boolean> =>
    session.message_count > 1 && await callIdIsUsed(db, session.id, id);
  for (const { id } of calls) {
    const usable = CALL_ID.test(id) && !ids.includes(id) && !await isUsed(id);
    ids.push(usable ? id : change.newId("call"));
  }
  return ids;
}

function callPart({ id: given, provider_data }: RawCall, id: string): Part {
  return { type: "call", id, provider_data, ...given !== id && { provider_id: given } };
}

/** What storing a reply needs besides the reply. `check` is null for a turn with no output schema. */
interface Storing {
  id: string;
  model: string;
  redactor: Redactor;
  check: OutputCheck | null;
  offered: readonly { name: string }[];
}

/**
 * Adds a reply to the history, with its calls. One that has none completes the turn, unless steering came while it was
 * written. A refusal always does. The calls of a reply that is not whole never run.
 */
export async function storeReply(
  change: Change,
  reply: Reply,
  { id, model, redactor, check, offered }: Storing,
): Promise<void> {
  const turn = await change.activeTurn();
  const raw = reply.parts.filter((part) => part.type === "call");
  const ids = await uniqueIds(change, raw);
  const { parsed, hasTooMany } = parseCalls(raw);
  const position = change.session.message_count + 1;
  const calls = raw.map(({ name, input }, at): CallRow => ({
    session_id: turn.session_id,
    id: ids[at]!,
    turn_id: turn.id,
    message_position: position,
    position: at,
    ...PROPOSED,
    name,
    arguments: parsed[at] ?? { unparsed: headAndTail(input, 2000) },
  }));
  const message: MessageRow = {
    session_id: turn.session_id,
    position,
    id,
    turn_id: turn.id,
    role: "assistant",
    source: null,
    model,
    usage: reply.usage,
    created_at: change.now,
    parts: reply.parts.map((part) => part.type === "call" ? callPart(part, ids[raw.indexOf(part)]!) : part),
  };
  await change.addMessage(message, calls);
  change.updateSession({ draft_id: null, draft_after: null });
  change.emit("message_completed", turn.id, { message: messageView(message, calls) });
  const context = contextOf(redactor, turn, textOf(message.parts));
  change.updateTurn(turn.id, { context, steps: turn.steps + 1, attempt: 0, reply_position: position });

  const { stop_reason, stop_message } = reply;
  for (const { id, position } of calls) {
    if (stop_reason !== "end") await turnCalls.end(change, id, { status: "failed", result: NOT_WHOLE[stop_reason] });
    else if (hasTooMany) await turnCalls.end(change, id, { status: "failed", result: TOO_MANY_VALUES });
    else if (!parsed[position]) await turnCalls.end(change, id, { status: "failed", result: NOT_AN_OBJECT });
  }
  if (stop_reason !== "refusal") {
    if (check) await checkOutput(change, check);
    // A long turn may have a slip now and then.
    if (calls.length > 0 && !check && turn.corrections > 0) change.updateTurn(turn.id, { corrections: 0 });
    if (calls.length > 0 || turn.unread_steering > 0) return;
    if (check) return await askForOutput(change);
    if (stop_reason === "end" && hasCallAsText(textOf(message.parts), offered)) return await askForRealCall(change);
  }
  const ending = { reply: textOf(message.parts), stop_reason, ...stop_message && { stop_message } };
  await endTurn(change, turn.id, { status: "completed", ...ending });
}
