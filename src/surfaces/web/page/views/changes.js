/** @import { ChangePage, Page, Turn } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useState } from "preact/hooks";
import { Diff } from "../cards/diff.js";
import { api } from "../state/api.js";
import { tags } from "../tags.js";
import { firstLine } from "../text/format.js";
import { visible, visibleProse } from "../text/visible.js";
import { emptyState, errorNote, icon, timeAgo, useAction } from "./controls.js";
import { destructiveButton } from "./destructive.js";
import { useLoaded } from "./loaded.js";

const { button, code, div, h2, header, p, section, small } = tags;

const TURNS = 10;
const FILES = 20;

/**
 * The first `pages` pages of a list, as one.
 * @template {{ items: unknown[], next_cursor: string | null }} P
 * @param {string} url @param {number} pages @param {AbortSignal} signal
 * @returns {Promise<P>}
 */
async function firstPages(url, pages, signal) {
  /** @type {P} */
  const all = await api("GET", url, { signal });
  for (let n = 1; n < pages && all.next_cursor; n++) {
    /** @type {P} */
    const next = await api("GET", `${url}&cursor=${encodeURIComponent(all.next_cursor)}`, { signal });
    all.items.push(...next.items);
    all.next_cursor = next.next_cursor;
  }
  return all;
}

/** @param {string} url @param {unknown} version Differs whenever the files may. */
function useChanges(url, version) {
  const [pages, setPages] = useState(1);
  /** @type {(signal: AbortSignal) => Promise<ChangePage>} */
  const load = (signal) => firstPages(url, pages, signal);
  const { value, error } = useLoaded(load, [pages, version]);
  const files = [
    errorNote(error),
    value?.items.map(({ path, diff }) => h(Diff, { key: path, path, diff })),
    value?.next_cursor && button({ class: "quiet", onClick: () => setPages(pages + 1) }, "Show more files"),
    value?.omitted.map(({ path, reason }) =>
      p("caution", "Not kept, so a revert leaves it: ", path && [code(null, visible(path)), ": "], visibleProse(reason))
    ),
  ];
  return { changes: value, files, none: !error && !value?.items.length && !value?.omitted.length };
}

/** @param {{ path: string, turn: Turn, idle: boolean, onReverted: () => void }} props */
function TurnChanges({ path, turn, idle, onReverted }) {
  const url = `${path}/changes?limit=${FILES}&turn_id=${turn.id}`;
  const { changes, files, none } = useChanges(url, JSON.stringify([turn.calls, turn.status]));
  const action = useAction();
  if (none && !turn.reverted_at) return null;

  const name = firstLine(turn.prompt, 200) || "A prompt of images";
  const question = `Put back the files that “${firstLine(name, 60)}” changed?`;
  const work = () => api("POST", `${path}/turns/${turn.id}/revert`).then(onReverted);
  return section(
    { class: "panel", "aria-label": name, tabIndex: -1 },
    header(
      "row",
      div(
        "lines",
        h2(null, visibleProse(name)),
        small(
          { role: "status" },
          turn.reverted_at ? ["Reverted ", timeAgo(turn.reverted_at)] : timeAgo(turn.created_at),
        ),
      ),
      idle && !turn.reverted_at && Boolean(changes?.items.length) &&
        destructiveButton({ action, work, question, class: "danger" }, "Revert"),
    ),
    errorNote(action.error),
    !turn.reverted_at && files,
  );
}

/** @param {{ path: string, version: number, idle: boolean }} props */
function ByTurn({ path, version, idle }) {
  const [pages, setPages] = useState(1);
  /** @type {(signal: AbortSignal) => Promise<Page<Turn>>} */
  const load = (signal) => firstPages(`${path}/turns?order=desc&limit=${TURNS}`, pages, signal);
  const { value, error, reload } = useLoaded(load, [pages, version]);
  return [
    errorNote(error),
    value?.items.map((turn) => h(TurnChanges, { key: turn.id, path, turn, idle, onReverted: reload })),
    value?.next_cursor && button({ class: "quiet", onClick: () => setPages(pages + 1) }, "Look in earlier turns"),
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
      !none && div("actions", choice(false, "By turn"), choice(true, "All together")),
      changes?.note && p("hint", visibleProse(changes.note)),
      !none && !idle && !together && p("hint", "Files can be reverted once no turn is running."),
      together ? files : h(ByTurn, { path, version, idle }),
      none &&
        (changes
          ? emptyState(
            icon("dash"),
            "No changes",
            p(null, "What the agent does to files shows here, and can be reverted."),
          )
          : p("hint", "Loading…")),
    ),
  );
}
