/** @import { BackgroundProcess, Page, ProcessStatus } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { api } from "../state/api.js";
import { tags } from "../tags.js";
import { visible } from "../text/visible.js";
import { Output } from "./call.js";
import { emptyState, errorNote, icon, timeAgo, useAction } from "./controls.js";
import { destructiveButton } from "./destructive.js";
import { useLoaded } from "./loaded.js";

const { div, header, p, pre, section, small, span } = tags;

const WATCHED_MS = 1000;
const UNWATCHED_MS = 10_000;

/** @type {Record<ProcessStatus, string>} */
const STATUS = {
  running: "Running",
  exited: "Exited",
  stopped: "Stopped",
  timed_out: "Stopped at its time limit",
  lost: "Gone, with no exit code",
};

/** @param {BackgroundProcess} process */
export const isRunning = ({ status }) => status === "running";

/**
 * A session's background processes, newest first. No event tells of their output or their end, so they are polled
 * while one runs.
 * @param {string} path @param {number | undefined} version @param {boolean} watched
 */
export function useProcesses(path, version, watched) {
  const load = async (/** @type {AbortSignal} */ signal) => {
    if (version === undefined) return [];
    /** @type {Page<BackgroundProcess>} */
    const { items } = await api("GET", `${path}/processes`, { signal });
    return items.reverse();
  };
  const pollMs = watched ? WATCHED_MS : UNWATCHED_MS;
  return useLoaded(load, [version, watched], (items) => items.some(isRunning) ? pollMs : 0);
}

/** @param {{ path: string, process: BackgroundProcess, onStopped: () => void }} props */
function Process({ path, process, onStopped }) {
  const { process_id, command, status, exit_code, started_at, output } = process;
  const action = useAction();
  const stop = () => api("DELETE", `${path}/processes/${process_id}`).then(onStopped);
  return div(
    "panel",
    header(
      "row",
      span(`dot ${status}`),
      span(
        "lines",
        span({ role: "status" }, STATUS[status] ?? status, status === "exited" && ` with code ${exit_code}`),
        small(null, "Started ", timeAgo(started_at)),
      ),
      isRunning(process) &&
        destructiveButton({ action, work: stop, class: "danger" }, "Stop"),
    ),
    pre("exact", visible(command)),
    errorNote(action.error),
    output.trim() ? h(Output, { text: output, live: true }) : p("hint", "No output."),
  );
}

/** @param {{ path: string, processes: ReturnType<typeof useProcesses> }} props */
export function Processes({ path, processes: { value, error, reload } }) {
  return section(
    { class: "scroller", tabIndex: 0, "aria-label": "Processes" },
    div(
      "column",
      errorNote(error),
      value?.map((process) => h(Process, { key: process.process_id, path, process, onStopped: reload })),
      value?.length === 0 &&
        emptyState(icon("dash"), "No processes", p(null, "Commands that the agent leaves running show here.")),
    ),
  );
}
