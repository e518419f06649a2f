/** @import { Answer, InboxRequest } from "../../../../contract/mod.ts" */
import { describeAction, describeCard } from "holdpoint/cards";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { hasSessions } from "../state/account.js";
import { inbox, sendAnswer } from "../state/inbox.js";
import { tags } from "../tags.js";
import { duration, sessionName } from "../text/format.js";
import { visible, visibleProse } from "../text/visible.js";
import { errorNote, icon, timeAgo, useAction } from "../views/controls.js";
import { drawForm } from "./form.js";
import { outcomeOf } from "./outcome.js";

const { a, article, div, h2, header, p, span } = tags;

/** @param {InboxRequest} request */
function origin({ session_id, session_title, workspace, requested_by }) {
  const name = visibleProse(sessionName({ title: session_title, workspace }) || (requested_by?.name ?? ""));
  const common = { class: "origin", title: workspace };
  return hasSessions() ? a({ ...common, href: `#/sessions/${session_id}` }, name) : span(common, name);
}

const SETTLE_MS = 500;

/**
 * When one card closes, another may slide under the pointer, and the click that was meant for the first would answer
 * it. Says whether that has just happened to this one.
 * @param {{ current: HTMLElement | null }} ref
 */
function useJustMoved(ref) {
  const [moves, setMoves] = useState(0);
  const top = useRef(NaN);
  useLayoutEffect(() => {
    const before = top.current;
    top.current = ref.current?.getBoundingClientRect().top ?? NaN;
    if (top.current === before || Date.now() - inbox.closedAt > SETTLE_MS) return;
    setMoves((count) => count + 1);
    setTimeout(() => setMoves((count) => count - 1), SETTLE_MS);
  });
  return moves > 0;
}

/** @param {{ request: InboxRequest, inInbox: boolean }} props */
export function Card({ request, inInbox }) {
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  const action = useAction();
  const justMoved = useJustMoved(ref);
  const card = describeCard(request);
  const common = { ref, tabIndex: -1, "aria-label": `${card.heading}: ${request.title}` };

  const outcome = outcomeOf(request);
  if (outcome) {
    const { mark, words } = outcome;
    const sequel = describeAction(request);
    return article(
      { ...common, class: `card closed ${mark}` },
      icon(mark),
      div(
        "lines",
        h2(null, visible(request.title)),
        p({ role: "status" }, visibleProse(words)),
        sequel && p({ role: "status" }, visibleProse(sequel)),
      ),
      inInbox && origin(request),
    );
  }

  const disabled = action.busy || justMoved;
  const send = (/** @type {Answer} */ answer) =>
    disabled || action.run(async () => {
      await sendAnswer(request.id, answer);
      // The focused button is about to be removed, so keep the keyboard focus near it.
      (inInbox ? ref.current : ref.current?.closest("section"))?.focus({ preventScroll: true });
    });
  const left = request.expires_at && duration((Date.parse(request.expires_at) - Date.now()) / 1000);
  return article(
    { ...common, class: "card" },
    header(
      null,
      h2(null, card.heading),
      inInbox && origin(request),
      span("when", left ? `expires in ${left}` : timeAgo(request.created_at)),
    ),
    drawForm(card, { requestId: request.id, send, disabled }),
    errorNote(action.error),
  );
}
