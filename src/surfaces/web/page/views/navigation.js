/** @import { Session } from "../../../../contract/mod.ts" */
/** @import { ComponentChildren } from "preact" */
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { account, myName } from "../state/account.js";
import { answerableRequests, pendingRequests } from "../state/inbox.js";
import { canStartSessions, runsAgents, searchSessions, sessions, showMoreSessions } from "../state/sessions.js";
import { tags } from "../tags.js";
import { ago, sessionName } from "../text/format.js";
import { visibleProse } from "../text/visible.js";
import { icon } from "./controls.js";

const { a, button, div, footer, h2, img, input, li, nav, p, small, span, ul } = tags;

/** @param {string} id @param {Session["status"]} status */
export function statusText(id, status) {
  if (status !== "waiting") return status === "idle" ? "Idle" : "Running";
  const open = pendingRequests().filter(({ session_id }) => session_id === id);
  return open.some(({ may_allow }) => may_allow) ? "Waiting for you" : "Waiting for an answer";
}

/** @param {number} count */
function badge(count) {
  return count > 0 && span("badge", count, span("unseen", " open"));
}

/** The sidebar; on a phone, a bar with a menu. @param {{ href: string }} props `href` is that of the current view. */
export function Navigation({ href: current }) {
  const [open, setOpen] = useState(false);
  const pending = answerableRequests();
  const admin = account.scope === "admin";

  // The keyboard goes on from the first of the older sessions, since the button goes once all are shown.
  const list = useRef(/** @type {HTMLDivElement | null} */ (null));
  const firstOlder = useRef(-1);
  const showOlder = () => {
    firstOlder.current = sessions.items?.length ?? 0;
    showMoreSessions();
  };
  useLayoutEffect(() => {
    const first = list.current?.querySelectorAll("a")[firstOlder.current];
    if (!first) return;
    first.focus();
    firstOlder.current = -1;
  });

  /** @param {string} href @param {ComponentChildren[]} children */
  const link = (href, ...children) =>
    a({ href, class: "place", "aria-current": href === current && "page", onClick: () => setOpen(false) }, ...children);

  const entry = (/** @type {Session} */ session) =>
    li(
      { key: session.id },
      link(
        `#/sessions/${session.id}`,
        span(`dot ${session.status}`),
        span(
          "lines",
          span(null, visibleProse(sessionName(session))),
          small(null, `${statusText(session.id, session.status)} · ${ago(session.updated_at)}`),
        ),
        badge(pending.filter(({ session_id }) => session_id === session.id).length),
      ),
    );

  return nav(
    { class: open ? "open" : "", "aria-label": "Main" },
    div("brand", img({ src: "web/icons/app.svg", alt: "", width: 26, height: 26 }), "Holdpoint"),
    link("#/inbox", icon("inbox"), span("lines", "Inbox"), badge(pending.length)),
    button(
      { class: "quiet menu", "aria-label": "Menu", "aria-expanded": open, onClick: () => setOpen(!open) },
      icon(open ? "close" : "menu"),
    ),
    div(
      "drawer",
      link("#/history", icon("clock"), "History"),
      runsAgents() && [
        canStartSessions() && link("#/new", icon("plus"), "New session"),
        h2(null, "Sessions"),
        input({
          type: "search",
          class: "search",
          "aria-label": "Search sessions",
          placeholder: "Search sessions",
          maxLength: 100,
          value: sessions.search,
          onInput: (event) => searchSessions(event.currentTarget.value),
        }),
        div(
          { class: "sessions", ref: list },
          sessions.items?.length === 0
            ? p({ class: "hint", role: "status" }, sessions.search ? "None matches." : "None yet.")
            : ul(null, sessions.items?.map(entry)),
          sessions.more && button({ class: "quiet", onClick: showOlder }, "Show older sessions"),
        ),
      ],
      footer(
        null,
        admin && link("#/policy", icon("shield"), "Policy"),
        admin && link("#/people", icon("people"), "People"),
        runsAgents() && link(
          "#/connections",
          icon("plug"),
          span("lines", "Connections"),
          admin && !account.server?.model && span("caution", "No model"),
        ),
        link("#/devices", icon("phone"), "Devices"),
        p("hint lines", visibleProse(`Logged in as ${myName()}`)),
      ),
    ),
  );
}
