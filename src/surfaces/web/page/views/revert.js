/** @import { ChangedFile, ChangePage, Extent, Turn, Unrevert } from "../../../../contract/mod.ts" */
import { Problem } from "holdpoint/problem";
import { h } from "preact";
import { useState } from "preact/hooks";
import { api, firstPages } from "../state/api.js";
import { tags } from "../tags.js";
import { firstLine } from "../text/format.js";
import { visible, visibleProse } from "../text/visible.js";
import { Dialog, errorNote, useAction } from "./controls.js";
import { destructiveButton } from "./destructive.js";
import { useLoaded } from "./loaded.js";

const { button, code, div, fieldset, input, label, legend, li, p, small, span, ul } = tags;

const TO_DO = { added: "Remove", modified: "Restore", deleted: "Restore" };

/** @param {Extent} extent */
export function omissions({ omitted }) {
  return omitted.map(({ path, reason }) =>
    p(
      "caution",
      "Not recorded, so a revert leaves it: ",
      path && [code(null, visible(path)), ": "],
      visibleProse(reason),
    )
  );
}

/** @param {string} folder */
export function setAsideNote(folder) {
  return p("hint", "What was removed or overwritten is set aside on the server, in ", code("exact", visible(folder)));
}

/** @param {string} path @param {Turn} turn @param {AbortSignal} signal @returns {Promise<ChangePage>} */
function allChanges(path, turn, signal) {
  return firstPages(`${path}/changes?limit=1000&turn_id=${turn.id}`, Infinity, signal);
}

/** Runs a revert or its undo, and keeps the files that stood in its way. */
function useMove() {
  const action = useAction();
  const [blockers, setBlockers] = useState(/** @type {string[]} */ ([]));
  const noteBlockers = (/** @type {unknown} */ error) => {
    const paths = error instanceof Problem && error.extra.paths;
    setBlockers(Array.isArray(paths) ? paths : []);
    throw error;
  };
  const run = (/** @type {() => Promise<unknown>} */ work) => action.run(() => work().catch(noteBlockers));
  return { run, error: action.error, blockers: action.error ? blockers : [] };
}

/** @param {{ error: string, blockers: string[] }} move */
function refusal({ error, blockers }) {
  if (blockers.length < 2) return errorNote(error);
  return div(
    { class: "error blockers", role: "alert" },
    p(null, error),
    ul({ tabIndex: 0, "aria-label": "Files that have changed" }, blockers.map((path) => li("exact", visible(path)))),
  );
}

/** @param {{ path: string, turn: Turn, onUndone: (reply: Unrevert) => void }} props */
export function UndoRevert({ path, turn, onUndone }) {
  const action = useMove();
  const undo = async (/** @type {string[] | undefined} */ paths = undefined) =>
    onUndone(await api("POST", `${path}/turns/${turn.id}/unrevert`, { body: { paths } }));
  const undoOthers = async () => {
    const { items } = await allChanges(path, turn, new AbortController().signal);
    const blockers = new Set(action.blockers);
    const others = items.filter((file) => file.reverted && !blockers.has(file.path));
    if (others.length === 0) throw new Error("Every reverted file has changed since, so there is nothing to undo.");
    await undo(others.map((file) => file.path));
  };
  return [
    refusal(action),
    div(
      "actions",
      destructiveButton({ action, work: () => undo() }, "Undo revert"),
      action.blockers.length > 0 && destructiveButton({ action, work: undoOthers }, "Undo it for the other files"),
    ),
  ];
}

/**
 * Lists what a revert would do, and lets each file be kept.
 * @param {{ path: string, turn: Turn, name: string, onReverted: () => void, onClose: () => void }} props
 */
export function RevertDialog({ path, turn, name, onReverted, onClose }) {
  const { value, error } = useLoaded((signal) => allChanges(path, turn, signal), [turn.reverted_at]);
  const [kept, setKept] = useState(/** @type {Set<string>} */ (new Set()));
  const action = useMove();
  const files = value?.items.filter(({ reverted }) => !reverted) ?? [];
  const paths = files.map((file) => file.path).filter((it) => !kept.has(it));
  const blocking = action.blockers.filter((it) => !kept.has(it));
  const work = () => api("POST", `${path}/turns/${turn.id}/revert`, { body: { paths } }).then(onReverted).then(onClose);

  const row = (/** @type {ChangedFile} */ { path, status, during_command }) => {
    const toggle = () => setKept(new Set(kept.has(path) ? [...kept].filter((it) => it !== path) : [...kept, path]));
    return label(
      { key: path, class: "tick" },
      input({ type: "checkbox", checked: !kept.has(path), onChange: toggle }),
      span(
        null,
        `${kept.has(path) ? "Keep" : TO_DO[status]} `,
        code("exact", visible(path)),
        during_command && small("caution", "Changed while a command ran, so it may be someone else's change"),
      ),
    );
  };
  return h(
    Dialog,
    { title: `Revert “${visibleProse(firstLine(name, 60))}”`, onClose },
    !value && !error && p("hint", "Loading…"),
    value && [
      fieldset(
        "revert-files",
        legend("hint", "Clear a box to keep that file. What is removed or overwritten is set aside first."),
        files.map(row),
      ),
      omissions(value),
      value.note && p("caution", visibleProse(value.note)),
    ],
    errorNote(error),
    refusal({ error: blocking.length > 0 || action.blockers.length === 0 ? action.error : "", blockers: blocking }),
    div(
      "actions",
      paths.length > 0 &&
        destructiveButton(
          { action, work, class: "danger" },
          `Revert ${paths.length} ${paths.length === 1 ? "file" : "files"}`,
        ),
      blocking.length > 0 &&
        button({ type: "button", onClick: () => setKept(new Set([...kept, ...blocking])) }, "Keep what has changed"),
      button({ type: "button", onClick: onClose }, "Cancel"),
    ),
  );
}
