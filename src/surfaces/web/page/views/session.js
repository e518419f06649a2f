/** @import { Session } from "../../../../contract/mod.ts" */
/** @import { Transcript } from "../state/transcript.js" */
import { h } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { Conversation } from "../state/conversation.js";
import { pendingRequests } from "../state/inbox.js";
import { tags } from "../tags.js";
import { MODES, sessionName } from "../text/format.js";
import { visibleProse } from "../text/visible.js";
import { Changes } from "./changes.js";
import { Composer } from "./composer.js";
import { emptyState, icon } from "./controls.js";
import { Grants } from "./grants.js";
import { Messages } from "./messages.js";
import { statusText } from "./navigation.js";
import { isRunning, Processes, useProcesses } from "./processes.js";
import { Settings } from "./settings.js";
import { Thread } from "./thread.js";
import { usage } from "./usage.js";

const { a, button, div, h1, header, p, span } = tags;

/** Worked out from what is on the page, so that the two agree. @param {string} id @param {Transcript} transcript */
function statusOf(id, transcript) {
  if (transcript.unfinishedTurns().length === 0) return "idle";
  const next = transcript.messages.at(-1)?.tool_calls.find(({ result }) => result === null);
  const holdsIt = pendingRequests().some((it) => it.session_id === id && [next?.id, null].includes(it.tool_call_id));
  return holdsIt ? "waiting" : "running";
}

/** @param {Session} session @param {Session["status"]} status */
function facts({ id, workspace, model, approval_mode, sandbox }, status) {
  return p(
    "facts",
    span("status", span(`dot ${status}`), statusText(id, status)),
    span({ class: "wide", title: workspace }, visibleProse(workspace)),
    span("wide", model ?? "No model"),
    span(approval_mode === "bypass-approvals" ? "caution" : "wide", MODES[approval_mode]?.[0] ?? approval_mode),
    !sandbox.active && span({ class: "caution", title: sandbox.reason ?? "" }, "No sandbox"),
  );
}

/** @param {Session} session @param {string} current @param {number} running How many processes are. */
function tabs(session, current, running) {
  const tab = (/** @type {string} */ to, /** @type {string} */ name) =>
    a({ href: `#/sessions/${session.id}${to && `/${to}`}`, "aria-current": to === current }, name);
  return div(
    "tabs",
    tab("", "Conversation"),
    tab("changes", "Changes"),
    tab("processes", running > 0 ? `Processes (${running})` : "Processes"),
    usage(session),
  );
}

/** @param {{ id: string, tab: string }} props `tab` is "changes", "processes", or empty for the conversation. */
export function SessionView({ id, tab }) {
  const conversation = useMemo(() => new Conversation(id), []);
  useEffect(() => () => conversation.close(), []);
  const [dialog, setDialog] = useState("");
  const onClose = () => setDialog("");

  const { session, history, gone, path } = conversation;
  const version = session?.workspace && !gone ? history?.transcript.workVersion : undefined;
  const processes = useProcesses(path, version, tab === "processes");
  if (gone) {
    const back = a({ class: "button", href: "#/inbox" }, "Go to the inbox");
    return [
      header("bar", h1(null, "Session")),
      emptyState(icon("dash"), "There is no such session", p(null, "It may have been deleted."), back),
    ];
  }
  if (!session || !history) return header("bar", h1("hint", "Loading…"));
  // Only a thread has no workspace.
  if (!session.workspace) return h(Thread, { session });

  const status = statusOf(id, history.transcript);
  return [
    header(
      "bar",
      div("lines", h1(null, visibleProse(sessionName(session))), facts(session, status)),
      button({ class: "quiet", onClick: () => setDialog("grants") }, "Grants"),
      button({ class: "quiet", onClick: () => setDialog("settings") }, "Settings"),
    ),
    tabs(session, tab, processes.value?.filter(isRunning).length ?? 0),
    tab === "changes" && h(Changes, { path, version: history.transcript.workVersion, idle: status === "idle" }),
    tab === "processes" && h(Processes, { path, processes }),
    !tab && h(Messages, { key: "messages", sessionId: id, history, running: status === "running" }),
    !tab && h(Composer, { key: "composer", sessionId: id, turns: history.transcript.unfinishedTurns() }),
    dialog === "grants" && h(Grants, { path, onClose }),
    dialog === "settings" && h(Settings, { conversation, session, onClose }),
  ];
}
