/** @import { LinkCode } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useState } from "preact/hooks";
import { account } from "../state/account.js";
import { api } from "../state/api.js";
import { tags } from "../tags.js";
import { CodeBlock } from "../text/code.js";
import { errorNote, useAction } from "./controls.js";

const { button, div, p } = tags;

const CHATS = { slack: "Slack", telegram: "Telegram" };

/** Makes the code that links a person's chat account. It is left out where no chat is set up. */
export function ChatLink(/** @type {{ name: string }} */ { name }) {
  const [link, setLink] = useState(/** @type {LinkCode | null} */ (null));
  const action = useAction();
  const chats = account.server?.chats.map((chat) => CHATS[chat]).join(" or ");
  if (!chats) return null;
  const make = () => action.run(async () => setLink(await api("POST", `people/${name}/link-code`)));
  const until = link && new Date(link.expires_at).toLocaleTimeString([], { timeStyle: "short" });
  return [
    div("actions", button({ type: "button", "aria-disabled": action.busy, onClick: make }, `Link ${chats}`)),
    link && [
      p(
        { role: "status" },
        `From ${name}'s own account, send this to the bot in ${chats} before ${until}. It works once.`,
      ),
      h(CodeBlock, { text: link.code }),
    ],
    errorNote(action.error),
  ];
}
