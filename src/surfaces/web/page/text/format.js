/** @import { Actor, ApprovalMode, InboxRequest } from "../../../../contract/mod.ts" */

/** @type {Record<ApprovalMode, [name: string, meaning: string]>} */
export const MODES = {
  "ask": ["Ask", "Commands and changes wait for your approval."],
  "sandboxed": ["Sandboxed", "Edits and sandboxed commands run at once. All else waits for your approval."],
  "auto-approve": ["Auto-approve", "A reviewing model allows what looks routine, and asks you about the rest."],
  "bypass-approvals": ["Bypass approvals", "Calls run without approval. Your rules and protected files still hold."],
  "plan": ["Plan", "The agent reads and plans. Commands and changes are refused."],
};

/** @param {string} path */
function folderName(path) {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

/** @param {{ title: string | null, task?: string | null, workspace: string }} session */
export function sessionName({ title, task, workspace }) {
  return title?.trim() || firstLine(task ?? "", 80) || folderName(workspace);
}

/** The session that asks, or whoever filed the request from outside. @param {InboxRequest} request */
export function askerOf({ origin, session_title, workspace, requested_by, context }) {
  if (origin === "gateway" && requested_by?.person) return `${requested_by.name} of ${requested_by.person}`;
  return session_title?.trim() || requested_by?.name || firstLine(context?.task ?? "", 80) || folderName(workspace);
}

/** The argument that says most about a call is the first of these that it has. */
const SUBJECTS = ["command", "question", "pattern", "path", "url", "name", "title", "reason"];

/** @param {Record<string, unknown>} given */
export function subjectOf(given) {
  return SUBJECTS.map((name) => given[name]).find((value) => typeof value === "string") ?? "";
}

/** @param {string} text @param {number} max */
export function firstLine(text, max) {
  const chars = Array.from(text.trim().slice(0, max * 2 + 2).split("\n")[0] ?? "");
  return chars.length > max ? `${chars.slice(0, max - 1).join("")}…` : chars.join("");
}

/** For a glimpse of a model's words, where Markdown is not drawn. A glob keeps its stars. @param {string} text */
export function withoutBold(text) {
  return text.replace(/(?<![\w*/])\*\*([\p{L}\p{N}`][^*\n]*)\*\*(?![\w*/])/gu, "$1");
}

/** Roughly, in the largest unit that fits. @param {number} seconds */
export function duration(seconds) {
  if (seconds < 60) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 86_400 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} d`;
}

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return seconds < 60 ? "just now" : `${duration(seconds)} ago`;
}

/** @type {Record<string, string>} */
const SURFACES = { web: " on the web", terminal: " in a terminal", editor: " in an editor", api: " through the API" };

/** @param {Actor} actor @param {string | null} surface */
export function byWhom({ kind, name, person }, surface) {
  if (kind === "rule") return name === "grant" ? "by a grant for this session" : `by rule: ${name}`;
  return `by ${person ?? name}${surface && Object.hasOwn(SURFACES, surface) ? SURFACES[surface] : ""}`;
}
