import type { PermissionOption } from "@agentclientprotocol/sdk";
import { type Action, type Block, type Card, denies } from "../../contract/cards/mod.ts";
import type { Answer } from "../../contract/mod.ts";
import { exact } from "../../support/visible.ts";
import { asTitle, type ShownCall } from "./calls.ts";
import type { Choice, Editor } from "./editor.ts";
import { fenced, literal } from "./markdown.ts";

/** The editor closed a permission request without choosing. */
export const DISMISSED = Symbol("dismissed");

export function denial(reason: string): Answer {
  return { decision: "deny", reason };
}

/** The option that the editor chose, or null if its reply names none of those offered. */
export async function choose(
  editor: Editor,
  choice: Choice,
  signal: AbortSignal,
): Promise<PermissionOption | typeof DISMISSED | null> {
  const { outcome, optionId } = Object(Object(await editor.choose(choice, signal)).outcome);
  if (outcome === "cancelled") return DISMISSED;
  return (outcome === "selected" && choice.options.find((option) => option.optionId === optionId)) || null;
}

function blockText(block: Block, call: ShownCall): string[] {
  switch (block.type) {
    case "text":
      return [literal(block.text)];
    case "list":
      return [fenced(block.items.map(({ name }) => exact(name)).join("\n"))];
    case "command":
      return [fenced(exact(block.command), "sh")];
    case "call":
      // The editor draws a file's diff as part of the call.
      return block.diff ? call.texts : [fenced(exact(JSON.stringify(block.arguments, null, 2)), "json")];
  }
}

/** All that a person must see before deciding, as Markdown. The title is not enough, since it is cut to one line. */
function descriptionOf({ title = "", facts, summary, body }: Card, call: ShownCall): string {
  const paragraphs = [literal(title), ...facts.map(({ label, text }) => literal(`${label}: ${text}`))];
  // An editor shows a call under a title of its own, which the summary would only repeat.
  if (!body.some(({ type }) => type === "call" || type === "command")) {
    paragraphs.push(literal(summary.map((span) => typeof span === "string" ? span : span.code).join("")));
  }
  return [...paragraphs, ...body.flatMap((block) => blockText(block, call))].filter(Boolean).join("\n\n");
}

function optionFor(action: Action): PermissionOption {
  const allowing = action.answer.scope === "session" ? "allow_always" : "allow_once";
  return { optionId: action.id, name: asTitle(action.label), kind: denies(action) ? "reject_once" : allowing };
}

/** Offers a card's actions as a permission request. A reply that names none of them is a denial. */
export async function askPermission(
  editor: Editor,
  title: string,
  card: Card,
  call: ShownCall,
  signal: AbortSignal,
): Promise<Answer | typeof DISMISSED> {
  const options = card.actions.map(optionFor);
  const description = descriptionOf(card, call) || null;
  const chosen = await choose(editor, { title: asTitle(title), description, call, options }, signal);
  if (chosen === DISMISSED) return chosen;
  if (!chosen) return denial("The editor's reply was not one of the options.");
  return card.actions[options.indexOf(chosen)]!.answer;
}
