import { type Card, describeOutcome, type Values } from "../../../contract/cards/mod.ts";
import type { Answer, InboxRequest } from "../../../contract/mod.ts";
import { brief, inline } from "../terminal/text.ts";
import { cardLines } from "./blocks.ts";
import { decisionPrompt } from "./decision.ts";
import { fieldKeys, fieldLines, readField } from "./fields.ts";
import type { Show } from "./prompt.ts";

/** Asks a form's fields in turn. The card's body comes with the first. */
async function askFields(card: Card, workspace: string, show: Show): Promise<Answer> {
  const { fields } = card.form;
  const values: Values = {};
  for (const [at, field] of fields.entries()) {
    const place = fields.length > 1 ? ` ${at + 1} of ${fields.length}` : "";
    const header = field.type === "choice" && field.header ? `: ${field.header}` : "";
    const body = at === 0 ? cardLines(card, { workspace, whole: true }) : [];
    values[field.id] = await show({
      title: inline(card.heading + place + header),
      lines: [...body, ...fieldLines(field)],
      keys: fieldKeys(field),
      read: (typed) => readField(field, typed),
    });
  }
  return card.form.answer(values);
}

/** Puts a card to the person. */
export function ask(card: Card, workspace: string, show: Show): Promise<Answer> {
  return card.asks === "input" ? askFields(card, workspace, show) : show(decisionPrompt(card, workspace));
}

/** How a request was closed and by whom, as in "denied by phone (web): wrong file". */
export function outcomeText(request: InboxRequest): string {
  const outcome = describeOutcome(request);
  if (!outcome || !("by" in outcome)) return request.status;
  const { phrase, by, surface, said } = outcome;
  const who = by.kind === "rule" ? `the rule "${by.name}"` : `${by.name} (${surface})`;
  return brief(`${phrase} by ${who}${said ? `: ${said}` : ""}`, 400);
}
