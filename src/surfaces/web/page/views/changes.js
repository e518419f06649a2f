/** @import { ChangePage, Page, Turn, Unrevert } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useState } from "preact/hooks";
import { firstPages } from "../state/api.js";
import { tags } from "../tags.js";
import { firstLine } from "../text/format.js";
import { visibleProse } from "../text/visible.js";
import { changedFile } from "./changed-file.js";
import { emptyState, errorNote, icon, timeAgo } from "./controls.js";
import { useLoaded } from "./loaded.js";
import { omissions, RevertDialog, setAsideNote, UndoRevert } from "./revert.js";

const { button, div, h2, header, p, section, small } = tags;

const TURNS = 10;
const FILES = 20;

function noChanges() {
  return emptyState(
    icon("dash"),
    "No changes",
    p(null, "What the agent does to files shows here, and can be reverted."),
  );
}

/** @param {string} url @param {unknown} version Differs whenever the files may. */
function useChanges(url, version) {
  const [pages, setPages] = useState(1);
  /** @type {(signal: AbortSignal) => Promise<ChangePage>} */
  const load = (signal) => firstPages(url, pages, signal);
  const { value, error } = useLoaded(load, [pages, version]);
  const files = [
    errorNote(error),
    value?.items.map(changedFile),
    value?.next_cursor &&
    button({ class: "quiet", onClick: () => setPages(pages + 1) }, "Show more files"),
    value && omissions(value),
  ];
  return { changes: value, files, none: !error && !value?.items.length && !value?.omitted.length };
}

/** @param {{ path: string, turn: Turn, idle: boolean, onChanged: () => void }} props */
function TurnChanges({ path, turn, idle, onChanged }) {
  const url = `${path}/changes?limit=${FILES}&turn_id=${turn.id}`;
  const { changes, files } = useChanges(url, JSON.stringify([turn.calls, turn.status, turn.reverted_at]));
  const [choosing, setChoosing] = useState(false);
  const [undone, setUndone] = useState(/** @type {Unrevert | null} */ (null));
  const name = firstLine(turn.prompt, 200) || "A prompt of images";
  const reverted = changes?.reverted;
  const folders = turn.reverted_at ? reverted?.set_aside ?? [] : [undone?.set_aside];
  const onUndone = (/** @type {Unrevert} */ reply) => {
    setUndone(reply);
    onChanged();
  };
  return section(
    { class: "panel", "aria-label": name, tabIndex: -1 },
    header(
      "row",
      div(
        "lines",
        h2(null, visibleProse(name)),
        small(
          { role: "status" },
          turn.reverted_at
            ? [reverted?.whole === false ? "Partly reverted " : "Reverted ", timeAgo(turn.reverted_at)]
            : timeAgo(turn.created_at),
        ),
      ),
      idle && Boolean(changes?.items.length) && !reverted?.whole &&
        button({ class: "danger", onClick: () => setChoosing(true) }, "Revert"),
    ),
    folders.map((folder) => folder && setAsideNote(folder)),
    idle && turn.reverted_at && h(UndoRevert, { path, turn, onUndone }),
    files,
    choosing && h(RevertDialog, { path, turn, name, onReverted: onChanged, onClose: () => setChoosing(false) }),
  );
}

/** @param {{ path: string, version: number, idle: boolean }} props */
function ByTurn({ path, version, idle }) {
  const [pages, setPages] = useState(1);
  /** @type {(signal: AbortSignal) => Promise<Page<Turn>>} */
  const load = (signal) => firstPages(`${path}/turns?with=changes&order=desc&limit=${TURNS}`, pages, signal);
  const { value, error, reload } = useLoaded(load, [pages, version]);
  return [
    errorNote(error),
    value?.items.map((turn) => h(TurnChanges, { key: turn.id, path, turn, idle, onChanged: reload })),
    value?.next_cursor && button({ class: "quiet", onClick: () => setPages(pages + 1) }, "Show earlier turns"),
    value ? value.items.length === 0 && noChanges() : !error && p("hint", "Loading…"),
  ];
}

/**
 * What a session's turns did to its files, newest first.
 * @param {{ path: string, version: number, idle: boolean }} props `path` is the session's.
 */
export function Changes({ path, version, idle }) {
  const [together, setTogether] = useState(false);
  const { changes, files, none } = useChanges(`${path}/changes?limit=${FILES}`, version);
  const choice = (/** @type {boolean} */ value, /** @type {string} */ name) =>
    button({ class: "quiet", "aria-pressed": together === value, onClick: () => setTogether(value) }, name);
  return section(
    { class: "scroller", tabIndex: 0, "aria-label": "Changes" },
    div(
      "column",
      (together || !none) && div("actions", choice(false, "By turn"), choice(true, "All together")),
      changes?.note && p("hint", visibleProse(changes.note)),
      !none && !idle && !together && p("hint", "Files can be reverted once no turn is running."),
      together ? [files, none && (changes ? noChanges() : p("hint", "Loading…"))] : h(ByTurn, { path, version, idle }),
    ),
  );
}
