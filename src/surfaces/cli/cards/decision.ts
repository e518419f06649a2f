import { stripVTControlCharacters } from "node:util";
import { type Action, type Card, denies, initialValues, type TextField } from "../../../contract/cards/mod.ts";
import type { Answer } from "../../../contract/mod.ts";
import { paint, terminalSize } from "../terminal/output.ts";
import { inline } from "../terminal/text.ts";
import { cardLines } from "./blocks.ts";
import { typedValue } from "./fields.ts";
import type { KeyHelp, Prompt, Reading } from "./prompt.ts";

const NO_WITH_REASON = /^no?(?:[\s,:]+(.*))?$/is;
/** The rows that a card needs for its heading, its keys and its prompt. */
const FRAME_ROWS = 5;

function actionHelp(action: Action): KeyHelp {
  const [key] = action.keys;
  return [key, inline(action.keyLabel) + (denies(action) ? ` (or ${key} and a reason)` : "")];
}

function fieldHelp({ id, label, initial }: TextField): KeyHelp {
  return [inline(id), `${initial ? "another" : "the"} ${inline(label.toLowerCase())}`];
}

/** Adds a warning to lines whose start will have left the screen. */
function withHeight(lines: string[]): string[] {
  const { columns, rows } = terminalSize();
  const widthOf = (line: string): number => stripVTControlCharacters(line).replaceAll("\t", " ".repeat(8)).length + 2;
  const height = lines.reduce((sum, line) => sum + Math.ceil(widthOf(line) / columns), 0);
  if (height <= rows - FRAME_ROWS) return lines;
  return [...lines, paint.yellow(`This card fills ${height} rows. Scroll up to read all of it.`)];
}

/**
 * A yes or a no, chosen by key. If the card has a text field, any longer line is a yes with that value. A card that is
 * cut takes no yes until it has been shown in full.
 */
export function decisionPrompt(card: Card, workspace: string): Prompt<Answer> {
  const { actions, form } = card;
  const lines = cardLines(card, { workspace, whole: false });
  const wholeLines = cardLines(card, { workspace, whole: true });
  let isCut = wholeLines.join("\n") !== lines.join("\n");
  if (card.withheld) lines.push(paint.yellow(inline(card.withheld)));
  const textField = form.fields.find((field) => field.type === "text");

  const keys = actions.map(actionHelp);
  if (textField) keys.push(fieldHelp(textField));
  const keysWhileCut: KeyHelp[] = [
    ["v", card.withheld ? "view all" : "view all, before you can allow it"],
    ...actions.filter(denies).map(actionHelp),
  ];

  function read(typed: string): Reading<Answer> {
    const no = NO_WITH_REASON.exec(typed);
    if (no) return { answer: { decision: "deny", reason: no[1] || undefined } };
    const key = typed.toLowerCase().replace(/^yes$/, "y");
    const action = actions.find(({ keys }) => keys.includes(key));
    if (isCut) {
      if (!action && key !== "v") return null;
      isCut = false;
      return { show: withHeight(wholeLines) };
    }
    if (action) return { answer: action.answer };
    if (card.withheld) return { hint: inline(card.withheld) };
    if (!textField) return null;
    if (key === "y" && textField.whenEmpty) return { hint: inline(textField.whenEmpty) };
    // A single letter is a mistyped key.
    if (/^[a-z]?$/.test(key)) return null;
    return { answer: form.answer({ ...initialValues(form.fields), [textField.id]: typedValue(textField, typed) }) };
  }

  return {
    title: card.unconfined ? paint.red(inline(card.heading)) : inline(card.heading),
    lines: withHeight(lines),
    get keys() {
      return isCut ? keysWhileCut : keys;
    },
    read,
  };
}
