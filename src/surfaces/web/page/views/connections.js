/** @import { CreatedToken } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useEffect, useState } from "preact/hooks";
import { account, refreshServer } from "../state/account.js";
import { api } from "../state/api.js";
import { tags } from "../tags.js";
import { CodeBlock } from "../text/code.js";
import { errorNote, onSubmit, textField, useAction } from "./controls.js";
import { Gateway } from "./gateway.js";
import { modelSetup } from "./models.js";
import { useTokens } from "./revocable.js";

const { a, button, code, details, div, form, h1, h2, header, p, section, summary } = tags;

/** @param {string} text */
const codeBlock = (text) => h(CodeBlock, { text });

const serverUrl = () => `${location.origin}${location.pathname}`.replace(/\/$/, "");

/** @param {string} text */
const shellQuoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

function agents() {
  return section(
    "panel",
    h2(null, "Claude Code or Codex"),
    p("hint", "Whenever it needs permission, it asks in this inbox. Run this on the server's machine:"),
    codeBlock("holdpoint connect claude-code"),
    p(
      "hint",
      ["For Codex, name ", code(null, "codex"), " instead. "],
      [
        "On another machine, set ",
        code(null, "HOLDPOINT_TOKEN"),
        " to a token of your own, from Devices, for that one command, and add ",
      ],
      [code(null, `--server ${serverUrl()}`), "."],
    ),
  );
}

/** @param {{ onCreated: () => void }} props */
function Script({ onCreated }) {
  const name = useState("");
  const [token, setToken] = useState("");
  const action = useAction();
  const create = async () => {
    if (!name[0].trim()) throw new Error("Give the token a name.");
    /** @type {CreatedToken} */
    const created = await api("POST", "tokens", { body: { name: name[0].trim(), scope: "service" } });
    setToken(created.token);
    onCreated();
  };
  const lines = [
    `export HOLDPOINT_URL=${shellQuoted(serverUrl())}`,
    `export HOLDPOINT_TOKEN=${token}`,
    `holdpoint ask "Ship it?" -- echo shipped`,
  ];
  return section(
    "panel",
    h2(null, "A script"),
    p("hint", "A service token lets a program ask, and wait for the answer. It can answer nothing."),
    form(
      { class: "stack", onSubmit: onSubmit(() => action.run(create)) },
      textField("Name", name, { required: true, placeholder: "deploy", hint: "Its cards say that this is who asks." }),
      errorNote(action.error),
      div("actions", button({ class: "primary", "aria-disabled": action.busy }, "Make a token")),
    ),
    token && [
      p({ role: "status" }, "The token is shown this once. The command after -- runs only if it is allowed."),
      codeBlock(lines.join("\n")),
    ],
  );
}

function chats() {
  const settings = {
    Slack: `[slack]\nbot_token_env = "SLACK_BOT_TOKEN"\napp_token_env = "SLACK_APP_TOKEN"`,
    Telegram: `[telegram]\ntoken_env = "TELEGRAM_TOKEN"`,
    ntfy: `public_url = "${serverUrl()}"\n\n[ntfy]\nurl = "https://ntfy.example.com"`,
  };
  return section(
    "panel",
    h2(null, "A chat"),
    p(
      "hint",
      "People get their requests as messages, and answer with a button. Add the service to config.toml, restart the ",
      ["server with its tokens in the environment, and enter each person's id or topic under "],
      [a({ href: "#/people" }, "People"), ". Requests of the admin's own sessions go to the people in "],
      [code(null, "approvers"), ". Each step is in ", code(null, "docs/chat.md"), "."],
    ),
    Object.entries(settings).map(([name, toml]) => details(null, summary(null, name), codeBlock(toml))),
  );
}

function Ways() {
  const admin = account.scope === "admin";
  const { list, reload } = useTokens(({ scope }) => scope === "service", "No program has a token.");
  return [
    admin && modelSetup(),
    agents(),
    h(Gateway, { url: serverUrl() }),
    h(Script, { onCreated: reload }),
    section("panel", h2(null, "Service tokens"), list),
    admin && chats(),
  ];
}

export function Connections() {
  // If this fails, the page says that the connection is lost.
  useEffect(() => void refreshServer().catch(() => {}), []);
  return [
    header("bar", h1(null, "Connections")),
    div(
      "scroller",
      div("column", h(Ways, null)),
    ),
  ];
}
