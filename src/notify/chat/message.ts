/** Fits a request's card into a chat message, and says which answers that message can take. Pure. */
import { type Block, type Card, denies, describeCard, describeOutcome } from "../../contract/cards/mod.ts";
import {
  type ChoiceField,
  describeAction,
  describeValidity,
  type Field,
  type Form,
  isAlert,
} from "../../contract/cards/mod.ts";
import { type Answer, type Arguments, type InboxRequest, LIMITS } from "../../contract/mod.ts";
import { oneLine } from "../../support/text.ts";
import { exact, visible } from "../../support/visible.ts";
import { type ChatMessage, type Format, type Part, STATUS_SIZE } from "./channel.ts";

/** The line breaks around a part. */
const PART_OVERHEAD = 5;
const MAX_FACTS = 20;

export interface Choice {
  id: string;
  label: string;
  answer: Answer;
}

export interface Layout {
  heading: string;
  parts: Part[];
  /** Whether everything that a yes would allow is shown. */
  isWhole: boolean;
  /** Whether it has files that cannot be opened from here. It is then not whole. */
  hidesAttachments: boolean;
  /** Whether some answer that the card takes cannot be given here. */
  needsLink: boolean;
  choices: Choice[];
  /** What a typed reply means, if it can mean anything. */
  reply: { hint: string; answer(text: string): Answer } | null;
  /** What is to be filled in, where the format has fields. */
  form: Form | null;
}

function argumentsText(given: Arguments): string {
  return Object.entries(given).map(([name, value]) => `${name.replaceAll("\n", "\\n")}: ${JSON.stringify(value)}`).join(
    "\n",
  );
}

function blockParts(block: Block): Part[] {
  switch (block.type) {
    case "text":
      return [{ label: block.style === "alert" ? "Warning" : undefined, text: block.text }];
    case "list":
      return [{ text: block.items.map(({ name, note }) => note ? `${name} (${note})` : name).join("\n") }];
    case "command":
      return [
        { label: "Command", text: block.command },
        { label: "In", text: block.cwd },
        { label: "Arguments", text: argumentsText(block.otherArguments) },
      ];
    case "call":
      return [
        { label: "Tool", text: block.tool },
        { label: "Arguments", text: argumentsText(block.arguments) },
        { label: "File", text: block.path ?? "" },
        { label: "Change", text: block.diff ?? "" },
      ];
    case "attachments":
      return [{
        label: "Attachments",
        text: block.files.map(({ name, note }) => `${JSON.stringify(name)} (${note})`).join("\n"),
      }];
  }
}

function fieldPart(field: Field): Part {
  if (field.type !== "choice") return { text: [field.label, field.description].filter(Boolean).join("\n") };
  const lines = field.options.map(({ label, description }) =>
    description ? `• ${label}: ${description}` : `• ${label}`
  );
  return { text: [field.header, field.label, ...lines].filter(Boolean).join("\n") };
}

/** What a person must have read before they say yes. */
function essentialParts({ title = "", summary, body, facts, asks, form }: Card, withFields = true): Part[] {
  const sentence = summary.map((span) => typeof span === "string" ? span : span.code).join("");
  const isSaidByBody = body.some(({ type }) => type === "call");
  // Alerts come first, since a phone shows only the start of a message until it is opened.
  const parts = [
    ...body.filter(isAlert).flatMap(blockParts),
    { text: title },
    { text: isSaidByBody ? "" : sentence },
    ...body.filter((block) => !isAlert(block)).flatMap(blockParts),
  ];
  if (asks === "input") {
    if (![title, form.fields[0]?.label].includes(form.prompt)) parts.push({ text: form.prompt });
    if (withFields) parts.push(...form.fields.map(fieldPart));
  }
  return [...parts, ...facts.filter(({ essential }) => essential)].filter(({ text }) => text !== "");
}

function contextParts({ session_title }: InboxRequest, { facts }: Card): Part[] {
  const session = session_title ? [{ label: "Session", text: session_title }] : [];
  return [...facts.filter(({ essential }) => !essential), ...session];
}

/** All of a card, with nothing cut or escaped. */
export function wholeParts(request: InboxRequest, card: Card, withFields: boolean): Part[] {
  return [...essentialParts(card, withFields), ...contextParts(request, card).filter(({ text }) => text)];
}

function cutTo(text: string, room: number, { sizeOf }: Format): string {
  if (sizeOf(text) <= room) return text;
  let kept = "";
  let left = room - sizeOf("…");
  for (const char of text) {
    left -= sizeOf(char);
    if (left < 0) break;
    kept += char;
  }
  return `${kept}…`;
}

interface Fitted {
  parts: Part[];
  isWhole: boolean;
  left: number;
}

/** As many of `parts` as fit `room`, with the last one cut. No more of a long text is read than could fit. */
function fit(parts: Part[], room: number, format: Format): Fitted {
  const kept: Part[] = [];
  let left = room;
  for (const { label, text } of parts) {
    left -= format.sizeOf(label ?? "") + PART_OVERHEAD;
    if (left < format.sizeOf("…")) return { parts: kept, isWhole: false, left: 0 };
    const whole = exact(text.slice(0, left + 1));
    kept.push({ label, text: cutTo(whole, left, format) });
    left -= format.sizeOf(whole);
    if (left < 0) return { parts: kept, isWhole: false, left: 0 };
  }
  return { parts: kept, isWhole: true, left };
}

function optionChoices({ form }: Card, { id, options }: ChoiceField): Choice[] {
  return options.map(({ label }, at) => ({
    id: `option_${at}`,
    label: oneLine(visible(oneLine(label, LIMITS.chatLabelChars)), LIMITS.chatLabelChars) || "(empty)",
    answer: form.answer({ [id]: label }),
  }));
}

/** The ways of saying yes with one press. A grant is left to the surfaces that have room to say what it covers. */
function yesChoices(card: Card): Choice[] {
  if (card.asks === "decision") return card.actions.filter((it) => !denies(it) && it.answer.scope !== "session");
  const [field, ...others] = card.form.fields;
  return field?.type === "choice" && !field.multi && others.length === 0 ? optionChoices(card, field) : [];
}

function replyOf({ asks, form }: Card, isWhole: boolean): Layout["reply"] {
  if (asks === "decision") {
    return {
      hint: "Reply to this message to deny it with a reason.",
      answer: (reason) => ({ decision: "deny", reason }),
    };
  }
  const [field, ...others] = form.fields;
  if (!isWhole || !field || others.length > 0) return null;
  if (field.type === "flag" || (field.type === "choice" && !field.allowText)) return null;
  return {
    hint: "Reply to this message to answer in your own words.",
    answer: (text) => form.answer({ [field.id]: text }),
  };
}

export function layOut(request: InboxRequest, format: Format): Layout {
  // The time is fixed, so that the message changes only when the request does.
  const card = describeCard(request, Date.parse(request.created_at));
  const essential = essentialParts(card);
  const hidesAttachments = !format.offersAttachments && card.body.some(({ type }) => type === "attachments");
  const fitBeside = (yes: Choice[]): Fitted & { choices: Choice[] } => {
    const choices = [...yes, ...card.actions.filter(denies)].slice(0, format.buttons);
    const room = format.roomBeside({ buttons: choices, hasLink: yes.length === 0, takesVotes: request.quorum > 1 });
    const fitted = fit(essential, room, format);
    return { ...fitted, isWhole: fitted.isWhole && !hidesAttachments, choices };
  };
  const yes = yesChoices(card);
  const withYes = yes.length > 0 && yes.length <= format.buttons ? fitBeside(yes) : null;
  const { parts, isWhole, left, choices } = withYes?.isWhole ? withYes : fitBeside([]);

  const facts = contextParts(request, card).slice(-MAX_FACTS)
    .map(({ label, text }) => ({ label, text: oneLine(text, LIMITS.cardValueChars) })).filter(({ text }) => text);
  const reply = format.takesReplies ? replyOf(card, isWhole) : null;
  return {
    heading: card.heading,
    parts: [...parts, ...fit(facts, left, format).parts],
    isWhole,
    hidesAttachments,
    needsLink: !withYes?.isWhole && !(card.asks === "input" && reply),
    choices,
    reply,
    form: format.takesForms && card.asks === "input" && isWhole ? card.form : null,
  };
}

/** How the request ended or how far its vote has come, in a sentence. Null if nobody has answered. */
export function progressOf(request: InboxRequest): string | null {
  const outcome = describeOutcome(request);
  const voided = outcome?.voided ? ` (${outcome.voided})` : "";
  if (outcome && !("by" in outcome)) {
    return `It ${outcome.result === "expired" ? "" : "was "}${outcome.result}${voided}.`;
  }
  if (outcome) {
    const { phrase, by, said, result } = outcome;
    const voters = result === "allowed" ? request.votes.map((vote) => vote.by.person) : [];
    const who = voters.length > 1 ? voters.join(" and ") : by.name;
    const closing = `It was ${phrase} by ${who}${voided}${said ? `: ${oneLine(said, STATUS_SIZE)}` : "."}`;
    // A tool's result may hold anything, so a chat is told only how the call ended.
    const ending = request.origin === "gateway" && request.outcome &&
      describeAction({ ...request, outcome: { ...request.outcome, result: null } });
    return [closing, describeValidity(request), ending].filter(Boolean).join(" ");
  }
  const { votes, quorum } = request;
  if (votes.length === 0) return null;
  return `${votes.length} of ${quorum} have allowed it: ${votes.map(({ by }) => by.person).join(", ")}.`;
}

function hintOf({ isWhole, hidesAttachments, needsLink, reply }: Layout, hasLink: boolean): string {
  const where = hasLink ? "at the link" : 'on the web page, or with "holdpoint inbox"';
  const why = hidesAttachments ? "It has attachments" : "It is too long to show here";
  const elsewhere = isWhole ? `Answer it ${where}.` : `${why}. Read all of it ${where}.`;
  return [needsLink && elsewhere, reply?.hint].filter(Boolean).join(" ");
}

export interface Reader {
  /** Null for a channel that many people read. */
  person: string | null;
  isReminder: boolean;
  /** Set if the request does not wait for them, as once they have voted or it has been handed on. */
  isPassedOver?: boolean;
  publicUrl?: string;
}

export function messageFor(request: InboxRequest, layout: Layout, format: Format, reader: Reader): ChatMessage {
  const progress = progressOf(request);
  const status = progress ? [{ label: "Status", text: cutTo(visible(progress), STATUS_SIZE, format) }] : [];
  const parts = [...layout.parts, ...status];
  const cardUrl = reader.publicUrl ? `${reader.publicUrl}/#/inbox/${request.id}` : null;
  if (request.status !== "pending" || reader.isPassedOver) {
    const heading = request.status === "pending" ? "Waiting for others" : "Closed";
    const state = request.status === "cancelled" && !request.voided ? "withdrawn" : "settled";
    return { heading, parts, hint: "", buttons: [], link: null, cardUrl, state };
  }
  const link = layout.needsLink ? cardUrl : null;
  return {
    heading: reader.isReminder ? `Reminder: ${layout.heading}` : layout.heading,
    parts,
    hint: hintOf({ ...layout, reply: reader.person === null ? null : layout.reply }, link !== null),
    buttons: layout.choices.map(({ id, label }) => ({ choice: id, label })),
    link,
    cardUrl,
    state: "waiting",
  };
}
