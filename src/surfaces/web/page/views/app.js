import { h } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { account, followAccount, hasSessions } from "../state/account.js";
import { followInbox } from "../state/follow-inbox.js";
import { answerableRequests, inbox } from "../state/inbox.js";
import { connectionLost } from "../state/loop.js";
import { startPush } from "../state/push.js";
import { canStartSessions, followSessions } from "../state/sessions.js";
import { tags } from "../tags.js";
import { Connections } from "./connections.js";
import { Devices } from "./devices.js";
import { History } from "./history.js";
import { Inbox } from "./inbox.js";
import { Login } from "./login.js";
import { Navigation } from "./navigation.js";
import { NewSession } from "./new-session.js";
import { People } from "./people.js";
import { Policy } from "./policy.js";
import { SessionView } from "./session.js";

const { div, main, p } = tags;

/** A URL only selects a view. Following a link never answers a request or changes anything. */
function currentView() {
  const [, page, id = "", tab = ""] = /^#\/(\w+)(?:\/(\w+)(?:\/(changes|processes))?)?$/.exec(location.hash) ?? [];
  const admin = account.scope === "admin";
  if (page === "history") return { href: "#/history", view: h(History, null) };
  if (page === "devices") return { href: "#/devices", view: h(Devices, null) };
  if (page === "policy" && admin) return { href: "#/policy", view: h(Policy, null) };
  if (page === "people" && admin) return { href: "#/people", view: h(People, null) };
  if (page === "connections" && hasSessions()) return { href: "#/connections", view: h(Connections, null) };
  if (page === "new" && canStartSessions()) return { href: "#/new", view: h(NewSession, null) };
  if (page === "sessions" && id && hasSessions()) {
    return { href: `#/sessions/${id}`, view: h(SessionView, { key: id, id, tab }) };
  }
  const wanted = page === "inbox" ? id : "";
  return { href: "#/inbox", view: h(Inbox, { key: wanted, wanted }) };
}

/** @param {number} waiting */
function showCount(waiting) {
  document.title = waiting ? `(${waiting}) Holdpoint` : "Holdpoint";
  navigator.setAppBadge?.(waiting).catch(() => {});
}

function Shell() {
  useEffect(() => {
    const loops = [followInbox(), followAccount(), ...hasSessions() ? [followSessions()] : []];
    startPush();
    return () => loops.forEach((loop) => loop.stop());
  }, []);

  const waiting = answerableRequests().length;
  useEffect(() => showCount(waiting), [waiting]);
  useEffect(() => () => showCount(0), []);

  // After a link is followed, the keyboard goes on from the new view.
  const content = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    if (!content.current?.contains(document.activeElement)) content.current?.focus();
  }, [location.hash]);

  const { href, view } = currentView();
  const lost = connectionLost() && "Connection lost. Reconnecting… What you see may be out of date.";
  const count = waiting === 1 ? "1 request is" : `${waiting || "No"} requests are`;
  return div(
    "shell",
    h(Navigation, { href }),
    main(
      { ref: content, tabIndex: -1 },
      div({ role: "status" }, lost && p("banner", lost)),
      p({ class: "unseen", "aria-live": "polite" }, inbox.loaded && `${count} open.`),
      view,
    ),
  );
}

export function App() {
  if (account.scope === "unknown") {
    return account.trouble && main("login", p({ class: "banner", role: "status" }, `${account.trouble} Trying again…`));
  }
  return account.scope === "none" ? h(Login, null) : h(Shell, { key: account.scope });
}
