/** The page of a mail's link. It has no script and loads nothing, so opening it can do nothing. */
import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import { describeCard } from "../../contract/cards/mod.ts";
import type { InboxRequest, Problem } from "../../contract/mod.ts";
import type { NoConsent } from "../../inbox/consenters.ts";
import { exact, visible } from "../../support/visible.ts";
import type { Part } from "./channel.ts";
import { type Choice, type Layout, progressOf, wholeParts } from "./message.ts";
import { drawFields, type Html } from "./page-form.ts";

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.45 system-ui, sans-serif; --line: light-dark(#767676, #999) }
* { box-sizing: border-box; min-width: 0 }
body { margin: 0; background: light-dark(#fff, #16181d); color: light-dark(#1a1a1a, #ececec) }
main { max-width: 46rem; margin: auto; padding: 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.4rem; margin: 0 }
h2 { font-size: .9rem; margin: 0 }
a { color: light-dark(#1d4ed8, #9ec1ff) }
.part, form, label, fieldset { margin: .8rem 0 }
pre { margin: 0; white-space: pre-wrap; font: inherit; overflow: clip }
h2 + pre { font: .9rem/1.45 ui-monospace, monospace }
.notice, .warning { padding: .7rem; border-left: 4px solid var(--line); background: light-dark(#f1f2f4, #262a32) }
.warning { border-color: light-dark(#b91c1c, #ff8a80) }
form { border-top: 1px solid var(--line); padding-top: .8rem }
fieldset { border: 0; padding: 0 }
legend { padding: 0; font-weight: 600; white-space: pre-line }
label, small { display: block }
.option { display: flex; gap: .6rem }
.option input { flex: none; width: 1.5rem; height: 1.5rem; margin: 0 }
input[type=text], textarea { display: block; width: 100%; padding: .5rem; font: inherit }
button { min-height: 2.75rem; padding: 0 1.5rem; margin: 0 .5rem .5rem 0; border: 1px solid var(--line);
  border-radius: 6px; font: inherit; background: none; color: inherit; cursor: pointer }
.yes { background: #1d4ed8; color: #fff }
`;

const HEADERS = {
  "Content-Type": "text/html; charset=utf-8",
  "Content-Security-Policy": [
    "default-src 'none'",
    `style-src 'sha256-${createHash("sha256").update(STYLE).digest("base64")}'`,
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join("; "),
  "Referrer-Policy": "no-referrer",
  "Cache-Control": "no-store",
  "X-Frame-Options": "DENY",
  "X-Content-Type-Options": "nosniff",
  "X-Robots-Tag": "noindex",
};

export interface Shown {
  person: string;
  request: InboxRequest;
  version: number;
  layout: Layout;
  noConsent: NoConsent | null;
  /** Of the mail's link. */
  key: string;
  inboxLink: string;
}

interface Refused {
  problem: Problem;
  posted?: URLSearchParams;
}

function respond(heading: string, body: Html, status: number): Response {
  // deno-fmt-ignore
  const page = html`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${heading} · Holdpoint</title>${raw(`<style>${STYLE}</style>`)}</head>
    <body><main><h1>${heading}</h1>${body}</main></body></html>`;
  return new Response(String(page), { status, headers: HEADERS });
}

/** The parser drops a line break that follows `<pre>`, so one is put there in place of the text's own. */
// deno-fmt-ignore
function drawPart({ label, text }: Part): Html {
  return html`<div class="part ${label === "Warning" && "warning"}">
    ${label && html`<h2>${visible(label)}</h2>`}<pre>\n${exact(text)}</pre></div>`;
}

// deno-fmt-ignore
function drawButton({ id, label }: Pick<Choice, "id" | "label">, style = ""): Html {
  return html`<button class="${style}" name="choice" value="${id}">${visible(label)}</button>`;
}

/** A yes and a no are forms of their own, so that Enter in a field never sends the other. */
// deno-fmt-ignore
function drawAnswers({ layout: { choices, form, isWhole }, version, noConsent }: Shown, posted?: URLSearchParams): Html {
  const asForm = (...inside: Html[]): Html =>
    html`<form method="post"><input type="hidden" name="version" value="${version}">${inside}</form>`;
  const notice = (text: string): Html => html`<p class="notice">${text}</p>`;
  const yeses = choices.filter(({ answer }) => answer.decision !== "deny");
  const noes = choices.filter((choice) => !yeses.includes(choice));

  function drawYes(): Html {
    if (noConsent) return notice(noConsent.reason);
    if (!isWhole) return notice("It is too long to show here. Read all of it in the inbox.");
    if (form) {
      const fields = drawFields(form.fields, posted?.get("choice") === "form" ? posted : undefined);
      return asForm(...fields, drawButton({ id: "form", label: form.submitLabel }, "yes"));
    }
    return yeses.length > 0 ? asForm(...yeses.map((it) => drawButton(it, "yes"))) : notice("Allow it in the inbox.");
  }
  const reason = html`<label>Reason, if you deny it <textarea name="reason" rows="2">${posted?.get("reason")}</textarea></label>`;
  return html`${drawYes()}${noes.length > 0 && asForm(reason, ...noes.map((it) => drawButton(it)))}`;
}

// deno-fmt-ignore
function drawDownloads({ request, key }: Shown): Html[] {
  return request.attachments.map(({ id, name }) =>
    html`<p><a href="?key=${key}&amp;file=${id}" download>Download ${exact(name)}</a></p>`
  );
}

export function requestPage(shown: Shown, refused?: Refused): Response {
  const { person, request, layout, noConsent, inboxLink } = shown;
  const isPending = request.status === "pending";
  const progress = progressOf(request);
  const asksFields = isPending && !noConsent && layout.form !== null;
  const parts = layout.isWhole ? wholeParts(request, describeCard(request), !asksFields) : layout.parts;
  // deno-fmt-ignore
  const body = html`<p>For ${person}</p>
    ${refused && html`<p class="warning" role="alert">Your answer was not taken. ${visible(refused.problem.message)}</p>`}
    ${progress && html`<p class="notice" role="status">${visible(progress)}</p>`}
    ${parts.map(drawPart)}
    ${drawDownloads(shown)}
    ${isPending && drawAnswers(shown, refused?.posted)}
    <p><a href="${inboxLink}">Open it in the inbox</a></p>`;
  const waiting = noConsent?.code === "already_voted" ? "Waiting for others" : layout.heading;
  return respond(isPending ? waiting : "Closed", body, refused?.problem.status ?? 200);
}

const ENDED = "It is incomplete, its request has been deleted, or you no longer have access by it.";

/** The same for a link that never was, so that it tells nothing of a person or a request. */
export function endedPage(publicUrl = "", why = ENDED): Response {
  // deno-fmt-ignore
  const body = html`<p>${why}</p>
    <p><a href="${publicUrl}/">Log in to see your inbox</a></p>`;
  return respond("This link does not work", body, 404);
}

/** After an answer, so that reloading the page does not send it again. */
export function seeOther(location: string): Response {
  return new Response(null, { status: 303, headers: { ...HEADERS, Location: location } });
}
