/** @import { Answer, InboxRequest } from "../../../../contract/mod.ts" */
import { cardForCaller, describeDecided, describeValidity, hasUnusedYes, stillNeeded } from "holdpoint/cards";
import { h } from "preact";
import { useRef } from "preact/hooks";
import { account } from "../state/account.js";
import { draft } from "../state/drafts.js";
import { pendingRequests, sendAnswer } from "../state/inbox.js";
import { canOpenSessionOf } from "../state/readable.js";
import { tags } from "../tags.js";
import { askerOf, firstLine, withoutBold } from "../text/format.js";
import { visible, visibleProse } from "../text/visible.js";
import { countdown } from "../views/clock.js";
import { errorNote, icon, timeAgo, useAction } from "../views/controls.js";
import { faultsIn, showFaults } from "./faults.js";
import { drawForm } from "./form.js";
import { outcomeOf } from "./outcome.js";
import { Reassign } from "./reassign.js";
import { Sequel } from "./sequel.js";
import { useSettling } from "./settling.js";
import { takeBackButton } from "./take-back.js";

const { a, article, button, div, h2, header, p, small, span } = tags;

/** Who asks, as a link to the session for those who can read one. @param {InboxRequest} request */
export function origin(request, words = askerOf(request)) {
  const name = visibleProse(words);
  const common = { class: "origin", title: request.workspace };
  return canOpenSessionOf(request)
    ? a({ ...common, href: `#/sessions/${request.session_id}` }, name)
    : span(common, name);
}

/** An open card says who asks in its body, so its header adds only the session or thread. @param {InboxRequest} request */
function place(request) {
  const { requested_by, session_title } = request;
  if (request.origin === "gateway") return null;
  const isNamedByAsker = requested_by && [requested_by.name, ""].includes(session_title?.trim() ?? "");
  if (!isNamedByAsker) return origin(request);
  return canOpenSessionOf(request) && origin(request, "Thread");
}

/** @param {InboxRequest} request */
function when({ expires_at, created_at }) {
  if (!expires_at) return span("when", timeAgo(created_at));
  return span({ class: "when", title: new Date(expires_at).toLocaleString() }, "expires in ", countdown(expires_at));
}

/** A grant also answers the session's other requests that it covers, as they were proposed. */
function mayLoseAnEdit(/** @type {InboxRequest} */ { id, session_id, tool }, /** @type {Answer} */ answer) {
  const isEdited = (/** @type {string} */ other) => Object.keys(draft(other, "edits", null)[0] ?? {}).length > 0;
  return answer.scope === "session" &&
    pendingRequests().some((it) => it.id !== id && it.session_id === session_id && it.tool === tool && isEdited(it.id));
}

const EDIT_WARNING = "You are editing another call of this session. If this grant covers that call, " +
  "it runs without your edit. Allow for the session all the same?";

/** A folded card has no way to answer, since it does not show all of what is asked. */
function foldedRow(/** @type {InboxRequest} */ request, /** @type {boolean} */ named, /** @type {() => void} */ open) {
  const { title, context, reason, to, detail, restored_from, may_allow, owner } = request;
  const about = [
    "unconfined" in detail && "No sandbox",
    restored_from && "Restored from a backup",
    !may_allow && "Waits for others",
    named && askerOf(request),
    request.origin === "agent" && owner && `agent of ${owner}`,
    to.length > 0 && `needs ${stillNeeded(request)}`,
    withoutBold(context?.explanation ?? "") || reason || context?.task,
  ];
  return button(
    { class: "row", "aria-expanded": false, onClick: open },
    span(
      "lines",
      span(null, visible(firstLine(title, 200))),
      small(null, visibleProse(firstLine(about.filter(Boolean).join(" · "), 200))),
    ),
    when(request),
  );
}

/**
 * @typedef {object} CardProps
 * @property {InboxRequest} request
 * @property {boolean} [inInbox]
 * @property {boolean} [named] Whether it says who asks, which a heading above it may say instead.
 * @property {boolean} [folded]
 * @property {(folded: boolean) => void} [onFold] Lets it be folded to a row.
 * @property {() => void} [onAnswered]
 */

/** @param {CardProps} props */
export function Card({ request, inInbox = false, named = inInbox, folded = false, onFold, onAnswered }) {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const action = useAction();
  const isSettling = useSettling(ref);
  // In a conversation, the task and the agent's words are already above the card.
  const card = cardForCaller(inInbox ? request : { ...request, context: null }, account.me?.person?.name ?? null);
  const outcome = outcomeOf(request);
  const title = outcome ? describeDecided(request) : request.title;
  const common = { ref, id: `card-${request.id}`, tabIndex: -1, "aria-label": `${card.heading}: ${title}` };

  if (outcome) {
    const validity = describeValidity(request);
    return article(
      { ...common, class: `card closed ${outcome.mark}` },
      icon(outcome.mark),
      div(
        "lines",
        h2(null, visible(title)),
        p({ role: "status" }, visibleProse(outcome.words)),
        h(Sequel, { request }),
        validity && p(null, validity),
        errorNote(hasUnusedYes(request) ? action.error : ""),
      ),
      named && origin(request),
      takeBackButton(request, action),
    );
  }
  const look = card.unconfined ? "card unconfined" : "card";
  if (folded) return article({ ...common, class: `${look} folded` }, foldedRow(request, named, () => onFold?.(false)));

  const disabled = action.busy || isSettling;
  const submit = (/** @type {Answer} */ answer) => {
    if (mayLoseAnEdit(request, answer) && !confirm(EDIT_WARNING)) return;
    action.run(async () => {
      try {
        await sendAnswer(request.id, answer);
      } catch (error) {
        const faults = faultsIn(error);
        if (faults.length === 0) throw error;
        return showFaults(request.id, faults);
      }
      // Somebody who has gone on to another card meanwhile is left there.
      const focused = document.activeElement?.closest("article");
      if (focused && focused !== ref.current) return;
      // The focused button is about to be removed, so keep the keyboard focus near it.
      (inInbox ? ref.current : ref.current?.closest("section"))?.focus({ preventScroll: true });
      onAnswered?.();
    });
  };
  const send = (/** @type {Answer} */ answer) => disabled ? undefined : submit(answer);
  return article(
    { ...common, class: card.withheld ? `${look} withheld` : look },
    header(
      null,
      h2(null, card.heading),
      named && place(request),
      when(request),
      onFold && button(
        { class: "quiet fold", "aria-label": "Fold", "aria-expanded": true, onClick: () => onFold(true) },
        icon("dash"),
      ),
    ),
    drawForm(card, { requestId: request.id, send, submit, disabled }),
    account.scope === "admin" && (request.to.length > 0 || request.requested_by?.person) && h(Reassign, { request }),
    errorNote(action.error),
  );
}
