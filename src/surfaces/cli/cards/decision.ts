import { type Action, type Card, denies, initialValues, type TextField } from "../../../contract/cards/mod.ts";
import type { Answer } from "../../../contract/mod.ts";
import { inline } from "../terminal/text.ts";
import { cardLines } from "./blocks.ts";
import { typedValue } from "./fields.ts";
import type { KeyHelp, Prompt, Reading } from "./prompt.ts";

const NO_WITH_REASON = /^no?(?:[\s,:]+(.*))?$/is;

function actionHelp(action: Action): KeyHelp {
  const [key] = action.keys;
  return [key, inline(action.keyLabel) + (denies(action) ? ` (or ${key} and a reason)` : "")];
}

function fieldHelp({ id, label, initial }: TextField): KeyHelp {
  return [inline(id), `${initial ? "another" : "the"} ${inline(label.toLowerCase())}`];
}

/** A yes or a no, chosen by key. If the card has a text field, any longer line is a yes with that value. */
export function decisionPrompt(card: Card, workspace: string): Prompt<Answer> {
  const { actions, form } = card;
  const lines = cardLines(card, { workspace, whole: false });
  const wholeLines = cardLines(card, { workspace, whole: true });
  const isCut = wholeLines.join("\n") !== lines.join("\n");
  const textField = form.fields.find((field) => field.type === "text");

  const keys = actions.map(actionHelp);
  if (textField) keys.push(fieldHelp(textField));
  if (isCut) keys.push(["v", "view all"]);

  function read(typed: string): Reading<Answer> {
    const no = NO_WITH_REASON.exec(typed);
    if (no) return { answer: { decision: "deny", reason: no[1] || undefined } };
    const key = typed.toLowerCase().replace(/^yes$/, "y");
    const action = actions.find(({ keys }) => keys.includes(key));
    if (action) return { answer: action.answer };
    if (key === "v" && isCut) return { show: wholeLines };
    if (!textField) return null;
    if (key === "y" && textField.whenEmpty) return { hint: inline(textField.whenEmpty) };
    // A single letter is a mistyped key.
    if (/^[a-z]?$/.test(key)) return null;
    return { answer: form.answer({ ...initialValues(form.fields), [textField.id]: typedValue(textField, typed) }) };
  }

  return { title: inline(card.heading), lines, keys, read };
}
