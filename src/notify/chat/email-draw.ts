/** A message as a mail. Pure. */
import { html } from "hono/html";
import { oneLine } from "../../support/text.ts";
import type { ChatMessage, Part } from "./channel.ts";

const SUBJECT_CHARS = 120;
const TEXT_STYLE = "margin:0 0 12px;white-space:pre-wrap;overflow-wrap:anywhere;font:14px/1.4 ui-monospace,monospace";
const LINK_STYLE = "display:inline-block;padding:12px 20px;border-radius:6px;background:#1d4ed8;color:#ffffff";

export interface Mail {
  subject: string;
  text: string;
  html: string;
}

function subjectOf({ heading, parts }: ChatMessage): string {
  const about = parts.find(({ label }) => !label) ?? parts[0];
  // A mail program would decode what looks like an encoded word, and that may hide any character.
  return oneLine(about ? `${heading}: ${about.text}` : heading, SUBJECT_CHARS).replaceAll("=?", "= ?");
}

/** A request's lines are indented, so that none can pass for one of Holdpoint's. */
function plainPart({ label, text }: Part): string {
  return `${label ? `${oneLine(label, SUBJECT_CHARS)}:\n` : ""}${text.replace(/^/gm, "    ")}`;
}

/** The link comes before the request's text, which may hold links of its own, and which a mail program may clip. */
export function drawMail(message: ChatMessage, person: string, isReminder: boolean): Mail {
  const { parts, hint, link } = message;
  const heading = isReminder ? `Reminder: ${message.heading}` : message.heading;
  const caution =
    `Whoever has this link can answer as ${person}, so do not forward this mail. A reply answers nothing.`;
  // deno-fmt-ignore
  const page = html`<!doctype html>
<html lang="en"><body style="font:16px/1.4 system-ui,sans-serif">
<h1 style="font-size:20px">${heading}</h1>
<p>${hint}</p>
<p><a href="${link}" style="${LINK_STYLE}">Open the request</a></p>
${parts.map(({ label, text }) => html`${label && html`<b>${label}</b>`}<pre style="${TEXT_STYLE}">\n${text}</pre>\n`)}
<hr><p>${caution}</p>
</body></html>`;
  return {
    // Some mail programs put a reply in its thread only if the subjects match.
    subject: `${isReminder ? "Re: " : ""}${subjectOf(message)}`,
    text: [heading, `${hint}\n${link}`, ...parts.map(plainPart), caution].join("\n\n") + "\n",
    html: String(page),
  };
}
