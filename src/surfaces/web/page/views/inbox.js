import { h } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Card } from "../cards/card.js";
import { hasSessions } from "../state/account.js";
import { messageOf } from "../state/api.js";
import { fetchRequest, inbox, pendingRequests } from "../state/inbox.js";
import { push, turnPushOn } from "../state/push.js";
import { sessions } from "../state/sessions.js";
import { tags } from "../tags.js";
import { emptyState, errorNote, icon, useAction } from "./controls.js";

const { a, button, div, h1, header, p } = tags;

const PAGE = 30;

function nothingWaiting() {
  if (hasSessions() && sessions.items?.length === 0) {
    return emptyState(
      icon("inbox"),
      "Nothing is waiting",
      p(null, "Start a session. When its agent has a question or needs your approval, it stops and asks here."),
      a({ class: "button primary", href: "#/new" }, "Start a session"),
    );
  }
  return emptyState(icon("check"), "Nothing is waiting", p(null, "Questions and approvals appear here as they come."));
}

/** @param {{ wanted: string }} props `wanted` is the request that a notification was about. It comes first. */
export function Inbox({ wanted }) {
  const [room, setRoom] = useState(PAGE);
  const [trouble, setTrouble] = useState("");
  const notify = useAction();
  useEffect(() => {
    const gone = "That request is gone, with its session.";
    if (wanted) fetchRequest(wanted).then((found) => found ? "" : gone, messageOf).then(setTrouble);
  }, []);

  // A card keeps its place once shown, so none jumps about, and one that closes is there to say who closed it.
  const shown = useRef(new Set([wanted])).current;
  const pending = pendingRequests();
  for (const { id } of inbox.loaded ? pending.slice(0, room) : []) shown.add(id);
  const cards = [...shown].flatMap((id) => inbox.requests.get(id) ?? []);
  const unshown = pending.filter(({ id }) => !shown.has(id)).length;

  return [
    header(
      "bar",
      h1(null, "Inbox"),
      !push.on && !push.obstacle &&
        button({ class: "quiet", onClick: () => notify.run(turnPushOn) }, icon("bell"), "Notify me"),
    ),
    div(
      "scroller",
      div(
        "column",
        errorNote(notify.error || trouble),
        cards.map((request) => h(Card, { key: request.id, request, inInbox: true })),
        inbox.loaded && unshown > 0 && button({ onClick: () => setRoom(room + PAGE) }, `Show more (${unshown})`),
        inbox.loaded ? pending.length === 0 && nothingWaiting() : p("hint", "Loading…"),
      ),
    ),
  ];
}
