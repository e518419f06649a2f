import { resolve } from "node:path";
import type { RequestOf } from "../../../contract/mod.ts";
import { expandHome } from "../../../support/files.ts";
import { paint } from "../terminal/output.ts";
import { duration, inline, shortPath } from "../terminal/text.ts";
import { block, byKey, type Card, NO, reasonLines } from "./card.ts";

/** The cards that widen what a session can reach. */

const ALLOW = { decision: "allow" } as const;

export function networkCard({ detail, reason, created_at }: RequestOf<"network">): Card {
  const waited = (Date.now() - Date.parse(created_at)) / 1000;
  const sites = detail.hosts.map(({ host, blocked_seconds_ago: blocked }) => {
    const seen = blocked === null
      ? "no command has tried it"
      : `the sandbox blocked it ${duration(blocked + waited)} ago`;
    return `${paint.cyan(inline(host.replace(/:443$/, "")))}  ${paint.dim(`(${seen})`)}`;
  });
  return {
    title: "Network access needed",
    lines: [...sites, ...reasonLines("Reason", reason)],
    keys: [["s", "allow for this run"], NO],
    read: (typed) => byKey(typed, { s: ALLOW, y: ALLOW }),
  };
}

/** A path as it is typed, pasted in quotes, or left by dragging a folder into the window. */
function typedPath(typed: string): string {
  return resolve(expandHome(/^(["'])(.+)\1$/.exec(typed)?.[2] ?? typed.replace(/\\([ ()&'])/g, "$1")));
}

export function folderCard({ detail: { path, writable }, reason }: RequestOf<"directory">): Card {
  const access = writable ? "read and write" : "read only";
  const own: [string, string][] = writable ? [["y", "allow"], ["r", "read-only"]] : [["y", "allow"]];
  return {
    title: "Folder access needed",
    lines: [
      `${path ? paint.cyan(shortPath(path)) : "A folder of your choice"}  (${access})`,
      ...reasonLines("Reason", reason),
    ],
    keys: [...path ? own : [], ["n", "no"], ["path", path ? "another folder" : "the folder"]],
    read(typed) {
      const keyed = byKey(typed, { y: ALLOW, r: writable && { ...ALLOW, writable: false } });
      const allows = keyed && "answer" in keyed && keyed.answer.decision === "allow";
      if (allows && !path) return { hint: "No folder was named, so type the path of one." };
      if (keyed || /^[a-z]?$/i.test(typed)) return keyed;
      return { answer: { ...ALLOW, path: typedPath(typed), writable } };
    },
  };
}

export function installCard({ detail: { name, version, summary }, reason }: RequestOf<"install">): Card {
  return {
    title: "Install a tool?",
    lines: [paint.cyan(inline(`${name} ${version}`)), ...block(summary), ...reasonLines("Reason", reason)],
    keys: [["y", "install it"], NO],
    read: (typed) => byKey(typed, { y: ALLOW }),
  };
}
