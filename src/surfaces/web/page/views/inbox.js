/** @import { InboxRequest } from "../../../../contract/mod.ts" */
/** @import { InboxFilter } from "../state/inbox-filter.js" */
/** @import { Menu } from "./filters.js" */
import { h } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Card, origin } from "../cards/card.js";
import { holdMovedCards } from "../cards/settling.js";
import { hasSessions } from "../state/account.js";
import { messageOf } from "../state/api.js";
import { drawNow } from "../state/changes.js";
import { fetchRequest, inbox, pendingRequests, sendAnswer } from "../state/inbox.js";
import { KINDS, matches } from "../state/inbox-filter.js";
import { push, turnPushOn } from "../state/push.js";
import { sessions } from "../state/sessions.js";
import { tags } from "../tags.js";
import { askerOf } from "../text/format.js";
import { emptyState, errorNote, icon, useAction } from "./controls.js";
import { destructiveButton } from "./destructive.js";
import { filterBar } from "./filters.js";
import { useInboxKeys } from "./inbox-keys.js";

const { a, button, div, h1, h2, header, kbd, p } = tags;

const PAGE = 30;
/** With more than this waiting, all but the first come as rows. */
const FEW = 4;

/** @type {InboxFilter} */
const EVERYTHING = { search: "", kind: "", whose: "" };

/** @type {Menu[]} */
const MENUS = [
  { field: "whose", name: "Whose", options: { "": "All I may see", mine: "Mine" } },
  { field: "kind", name: "Kind", options: { "": "Every kind", ...KINDS } },
];

function nothingWaiting() {
  if (hasSessions() && sessions.items?.length === 0 && !sessions.search) {
    return emptyState(
      icon("inbox"),
      "Nothing is waiting",
      p(null, "Start a session. When its agent has a question or needs your approval, it stops and asks here."),
      a({ class: "button primary", href: "#/new" }, "Start a session"),
    );
  }
  return emptyState(icon("check"), "Nothing is waiting", p(null, "Questions and approvals appear here as they come."));
}

/** @param {InboxRequest[]} pending */
function tally(pending) {
  const mine = pending.filter(({ may_allow }) => may_allow).length;
  const others = pending.length - mine;
  return pending.length > 0 && p("hint", `${mine} for you to answer`, others > 0 && ` · ${others} waiting for others`);
}

function keyHint() {
  const key = (/** @type {string} */ name) => kbd(null, name);
  return p("hint keys", key("J"), " ", key("K"), " move · ", key("O"), " opens or folds · ", key("/"), " searches");
}

/** @param {{ first: InboxRequest, pending: InboxRequest[] }} props `pending` are those of the session that match. */
function GroupHeading({ first, pending }) {
  const action = useAction();
  const work = async () => {
    for (const { id } of pending) await sendAnswer(id, { decision: "deny" });
  };
  const question = `Deny these ${pending.length} requests of “${askerOf(first)}”?`;
  return [
    div(
      "group-heading",
      h2(null, origin(first)),
      pending.length > 1 &&
        destructiveButton({ action, work, question, class: "quiet danger" }, `Deny all ${pending.length}`),
    ),
    errorNote(action.error),
  ];
}

/** Gives a function that focuses a card and brings it into view, once it has been drawn. */
function useReveal() {
  const due = useRef("");
  useLayoutEffect(() => {
    const card = document.getElementById(`card-${due.current}`);
    due.current = "";
    card?.focus({ preventScroll: true });
    const isTall = card && card.offsetHeight > (card.closest(".scroller")?.clientHeight ?? 0);
    card?.scrollIntoView({ block: isTall ? "start" : "nearest" });
    if (card) holdMovedCards();
  });
  return (/** @type {string} */ id) => {
    due.current = id;
    drawNow();
  };
}

/** @param {{ wanted: string }} props `wanted` is the request that a notification was about. It comes first. */
export function Inbox({ wanted }) {
  const [room, setRoom] = useState(PAGE);
  const [filter, setFilter] = useState(EVERYTHING);
  const [trouble, setTrouble] = useState("");
  const notify = useAction();
  const reveal = useReveal();
  useEffect(() => {
    const gone = "That request is gone, with its session.";
    if (wanted) fetchRequest(wanted).then((found) => found ? "" : gone, messageOf).then(setTrouble);
  }, []);

  const all = pendingRequests();
  // What this login can allow comes first, and is not lost behind what waits for others.
  const pending = all.filter((it) => matches(it, filter)).sort((a, b) => Number(b.may_allow) - Number(a.may_allow));

  // Whether each card is folded. Once shown it keeps its place, so one that closes is there to say who closed it.
  const shown = useMemo(() => new Map(wanted && filter === EVERYTHING ? [[wanted, false]] : []), [filter]);
  for (const { id } of inbox.loaded ? pending.slice(0, room) : []) {
    if (!shown.has(id)) shown.set(id, pending.length > FEW && shown.size > 0);
  }
  const groups = Map.groupBy([...shown.keys()].flatMap((id) => inbox.requests.get(id) ?? []), (it) => it.session_id);
  const unshown = pending.filter(({ id }) => !shown.has(id));

  const fold = (/** @type {string} */ id, /** @type {boolean} */ folded) => {
    shown.set(id, folded);
    reveal(id);
  };
  const goTo = (/** @type {string} */ id) => {
    if (pending.length > FEW) shown.forEach((_, other) => shown.set(other, true));
    fold(id, false);
  };
  useInboxKeys({ goTo, toggle: (id) => fold(id, !shown.get(id)) });

  const goOnFrom = (/** @type {InboxRequest} */ answered) => {
    const cards = [...groups.values()].flat();
    const next = cards.slice(cards.indexOf(answered) + 1).find(({ may_allow }) => may_allow);
    fold((next ?? answered).id, false);
  };
  const drawGroup = (/** @type {[string, InboxRequest[]]} */ [sessionId, requests]) => {
    const [first, second] = requests;
    return div(
      { key: sessionId, class: second ? "group several" : "group" },
      first && second && h(GroupHeading, { first, pending: pending.filter((it) => it.session_id === sessionId) }),
      requests.map((request) =>
        h(Card, {
          key: request.id,
          request,
          inInbox: true,
          named: !second,
          folded: shown.get(request.id),
          onFold: (folded) => fold(request.id, folded),
          onAnswered: () => goOnFrom(request),
        })
      ),
    );
  };
  const showMore = () => {
    setRoom(room + PAGE);
    reveal(unshown[0]?.id ?? "");
  };

  const hidden = all.length - pending.length;
  return [
    header(
      "bar",
      div("tallied", h1(null, "Inbox"), tally(all)),
      !push.on && !push.obstacle &&
        button({ class: "quiet", onClick: () => notify.run(turnPushOn) }, icon("bell"), "Notify me"),
    ),
    div(
      "scroller",
      div(
        "column requests",
        errorNote(notify.error || trouble),
        (shown.size > 0 || filter !== EVERYTHING) && filterBar(filter, setFilter, MENUS),
        [...groups].map(drawGroup),
        inbox.loaded && unshown.length > 0 && button({ onClick: showMore }, `Show more (${unshown.length})`),
        hidden > 0 && p(
          { class: "hint", role: "status" },
          `The filter hides ${hidden} of ${all.length}. `,
          button({ class: "quiet", onClick: () => setFilter(EVERYTHING) }, "Show all"),
        ),
        pending.length > 1 && keyHint(),
        inbox.loaded ? all.length === 0 && nothingWaiting() : p("hint", "Loading…"),
      ),
    ),
  ];
}
