/**
 * A model whose server does not parse its calls writes them as text, and the turn would pass for finished. Such text is
 * only ever noticed, and never run: nothing says that the model did not copy it from a file or a page.
 */
import type { Change } from "../../store/change.ts";
import { tellModel } from "../state/pending-messages.ts";
import { mayCorrect } from "../state/turns.ts";

/** A call comes last in a reply, but its arguments may be long. */
const EDGE_CHARS = 100_000;

/** The marks with which the chat templates of open models begin a call. */
const MARK =
  /<\|?(tool_calls?|function_calls?|[a-z]{1,20}:tool_call|python_tag|tool_calls?_(section_)?begin|tool_call_start)\|?>|<function[= ]|<invoke name=|\[TOOL_(CALLS|REQUEST)\]|<｜tool▁calls?▁begin｜>|to=functions\./i;
/** A tool's name as a tag whose first content is a tag, as the name in an object, or as a function with named arguments. */
const TAG = /^[ \t]*<([\w-]{1,64})>\s{0,200}<[\w-]/gm;
const OBJECT =
  /^[ \t]*\[?\s{0,20}\{\s{0,20}(?:"type": ?"function",\s{0,20})?(?:"function": ?\{\s{0,20})?"(?:name|tool)": ?"([\w.-]{1,80})",\s{0,20}"(?:arguments|parameters|args|input)"/gm;
const FUNCTION = /^\[?([\w-]{1,64})\(\w{1,64} ?=/g;

const NOTICE = "Your last reply has a tool call that is written as text, so nothing ran. Make the call through the " +
  "tool-calling interface. If you meant it only as an example, put it in a code block, with words beside it.";
const REMEDY = "Check that its server has tool calling turned on, with the template or the parser for this model.";

/** Code is quoted and not meant, unless it is all that the reply has. */
function unquoted(text: string): string {
  const pieces = text.split(/^[ \t]*```.*$/m);
  const prose = pieces.filter((_, at) => at % 2 === 0).join("\n");
  return prose.trim() ? prose.replace(/`[^`\n]{1,2000}`/g, "") : pieces.join("\n");
}

export function hasCallAsText(reply: string, tools: readonly { name: string }[]): boolean {
  if (tools.length === 0) return false;
  const ends = reply.length > 2 * EDGE_CHARS ? `${reply.slice(0, EDGE_CHARS)}\n${reply.slice(-EDGE_CHARS)}` : reply;
  const text = unquoted(ends).trim();
  const isOffered = ([, name]: RegExpExecArray): boolean =>
    tools.some((it) => it.name === name!.replace(/^functions\./, ""));
  const mark = MARK.exec(text);
  const after = mark && text.slice(mark.index, mark.index + 300);
  const beginsLine = mark && /(^|\n)[ \t]*$/.test(text.slice(Math.max(0, mark.index - 40), mark.index));
  if (after && (beginsLine || tools.some(({ name }) => after.includes(name)))) return true;
  return [TAG, OBJECT, FUNCTION].some((pattern) => text.matchAll(pattern).some(isOffered));
}

/** Tells the model, or fails the turn if that has not helped. */
export async function askForRealCall(change: Change): Promise<void> {
  const message = `The model writes its tool calls as text, so they were not run. ${REMEDY}`;
  const error = { code: "model_error", error_type: "TextCallError", message };
  if (await mayCorrect(change, error)) await tellModel(change, NOTICE);
}
