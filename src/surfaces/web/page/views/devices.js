/** @import { Token } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { hasSessions, logOut } from "../state/account.js";
import { push, turnPushOff, turnPushOn } from "../state/push.js";
import { tags } from "../tags.js";
import { errorNote, useAction } from "./controls.js";
import { Pairing } from "./pairing.js";
import { useRevocable } from "./revocable.js";

const { button, div, h1, h2, header, p, section } = tags;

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
  const describe = (/** @type {Token} */ { name, scope }) => `${name} (${scope})`;
  const { list, reload } = useRevocable("tokens", describe, "No phone is paired, and no other token has been made.");
  return [h(Pairing, { onPaired: reload }), section("panel", h2(null, "Tokens"), list)];
}

export function Devices() {
  return [
    header("bar", h1(null, "Devices")),
    div("scroller", div("column", h(ThisDevice, null), hasSessions() && h(OtherDevices, null))),
  ];
}
