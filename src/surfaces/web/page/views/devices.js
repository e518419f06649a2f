import { h } from "preact";
import { account, hasSessions, logOut, myName } from "../state/account.js";
import { push, turnPushOff, turnPushOn } from "../state/push.js";
import { runsAgents } from "../state/sessions.js";
import { tags } from "../tags.js";
import { visibleProse } from "../text/visible.js";
import { ChatLink } from "./chat-link.js";
import { errorNote, useAction } from "./controls.js";
import { NewToken } from "./new-token.js";
import { Pairing } from "./pairing.js";
import { useLogins, useTokens } from "./revocable.js";

const { a, button, div, h1, h2, header, p, section } = tags;

/** @type {Record<string, string>} */
const REACH = {
  admin: "As an admin, you can do everything.",
  member: "As a member, you have your own sessions, and the requests that are sent to you.",
  inbox: "This login can see and answer requests.",
};

const APPROVER = "You answer the requests that are sent to you.";

function whoAmI() {
  const { groups = [], folders = [] } = account.me?.person ?? {};
  return section(
    "panel",
    h2(null, visibleProse(`You are ${myName()}`)),
    p("hint", account.scope === "member" && !runsAgents() ? APPROVER : REACH[account.scope]),
    groups.length > 0 && p(null, `Your groups: ${groups.join(", ")}`),
    folders.length > 0 && p(null, visibleProse(`Your folders: ${folders.join(", ")}`)),
    account.me?.person && h(ChatLink, { name: account.me.person.name }),
    hasSessions() && !runsAgents() && p(null, a({ href: "#/connections" }, "Connect an agent or a script of your own")),
  );
}

function ThisDevice() {
  const action = useAction();
  const leave = async () => {
    await turnPushOff();
    await logOut();
  };
  return section(
    "panel",
    h2(null, "This device"),
    p(
      "hint",
      push.obstacle ||
        (push.on ? "Notifications are on." : "Get a notification when an agent needs you, even with this page closed."),
    ),
    errorNote(action.error),
    div(
      "actions",
      !push.obstacle && button(
        { "aria-disabled": action.busy, onClick: () => action.run(push.on ? turnPushOff : turnPushOn) },
        push.on ? "Turn off notifications" : "Turn on notifications",
      ),
      button({ onClick: () => action.run(leave) }, "Log out"),
    ),
  );
}

function OtherDevices() {
  const none = "No phone is paired, and nobody has a token of their own.";
  const { list, reload } = useTokens(({ scope }) => scope !== "service", none);
  const logins = useLogins();
  return [
    h(Pairing, { onPaired: reload }),
    section("panel", h2(null, "Phones and tokens"), list),
    h(NewToken, { onCreated: reload }),
    section("panel", h2(null, "Logins"), logins.list),
  ];
}

export function Devices() {
  return [
    header("bar", h1(null, "Devices")),
    div("scroller", div("column", whoAmI(), h(ThisDevice, null), hasSessions() && h(OtherDevices, null))),
  ];
}
