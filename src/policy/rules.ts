import { basename, dirname, isAbsolute, relative } from "node:path";
import { RULE } from "../config/permissions.ts";
import { expandHome, isInside } from "../support/files.ts";
import type { Intent } from "./intent.ts";

/** A test of whether all of a text fits `pattern`, in which `*` stands for anything. It never backtracks. */
function fitting(pattern: string): (text: string) => boolean {
  const [first, ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return (text) => text === pattern;
  return (text) => {
    if (!text.startsWith(first!)) return false;
    let at = first!.length;
    for (const piece of rest) {
      const found = text.indexOf(piece, at);
      if (found < 0) return false;
      at = found + piece.length;
    }
    return text.length - last.length >= at && text.endsWith(last);
  };
}

export function fits(pattern: string, text: string): boolean {
  return fitting(pattern)(text);
}

/** Whether the call is a command line that could not be read within the limits, and so may hold any command. */
export function isTooComplex(intent: Intent): boolean {
  return intent.effect === "command" && intent.line?.parts === null;
}

export function shownPath(path: string, workspace: string): string {
  return isInside(path, workspace) ? relative(workspace, path) || "." : path;
}

function pathFits(pattern: string, path: string, workspace: string): boolean {
  const wanted = expandHome(pattern).replace(/^\.\//, "").replace(/\/$/, "/*");
  const names = [path, shownPath(path, workspace), ...pattern.startsWith("./") ? [] : [basename(path)]];
  return names.some((name) => fits(wanted, name));
}

/** Whether the pattern names a folder that `path` lies in. Only an absolute one can name the workspace or above. */
function folderFits(pattern: string, path: string, workspace: string): boolean {
  const wanted = pattern.replace(/(?<=.)\/$/, "");
  const absolute = isAbsolute(expandHome(wanted));
  for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder)) {
    if (!absolute && (folder === workspace || !isInside(folder, workspace))) return false;
    if (pathFits(wanted, folder, workspace)) return true;
  }
  return false;
}

/** The host and the path are matched apart, so that a `*` in the one never reaches into the other. */
function urlFits(pattern: string, { url, site }: Intent & { effect: "fetch" }): boolean {
  const { protocol, pathname, search } = new URL(url);
  const [, scheme = "*", host, path = "*"] = /^(?:([^/]*):\/\/)?([^/]*)(\/.*)?$/s.exec(pattern)!;
  const hostFits = [site, site.replace(/:\d+$/, "")].some((name) => fits(host!.toLowerCase(), name));
  return hostFits && fits(`${scheme}:`, protocol) && fits(path, pathname + search);
}

/** Whether the pattern fits the call as a whole. */
function callFits(pattern: string, intent: Intent, workspace: string): boolean {
  switch (intent.effect) {
    case "read":
    case "write":
      return pathFits(pattern, intent.path, workspace);
    case "command":
      return (intent.line?.parts ?? [intent.command]).some(fitting(pattern));
    case "fetch":
      return urlFits(pattern, intent);
    case "connector":
      return fits(pattern.toLowerCase(), intent.subject?.toLowerCase() ?? "");
    case "ask":
      return (intent.subjects ?? [""]).some((subject) => fits(expandHome(pattern), subject));
    case "none":
      return false;
  }
}

/** The further readings of a deny or ask pattern: what its writer may well have meant. */
function looselyFits(pattern: string, intent: Intent, workspace: string): boolean {
  switch (intent.effect) {
    case "read":
    case "write":
      return folderFits(pattern, intent.path, workspace);
    case "command": {
      const spaced = pattern.replace(/\s+/g, " ");
      const start = /^(.+)[ :]\*$/.exec(spaced)?.[1];
      return [spaced, ...start ? [start, `${start} *`] : []].some((it) => callFits(it, intent, workspace));
    }
    case "fetch":
      return fits(pattern, intent.url);
    default:
      return false;
  }
}

function readRule(rule: string): { rule: string; name: string; pattern: string | undefined } {
  const [, name, pattern] = RULE.exec(rule)!;
  return { rule, name: name!, pattern: pattern?.trim() };
}

/** The first of these deny or ask rules that matches any part of the call. In doubt, it matches. */
export function restricting(rules: string[], tool: string, intent: Intent, workspace: string): string | undefined {
  return rules.find((rule) => {
    const { name, pattern } = readRule(rule);
    if (pattern === undefined) return fits(name, tool);
    // A file that must not be written must not be edited either.
    const tools = intent.effect === "write" ? [tool, "write_file", "edit_file"] : [tool];
    if (!tools.some((it) => fits(name, it))) return false;
    return isTooComplex(intent) || callFits(pattern, intent, workspace) || looselyFits(pattern, intent, workspace);
  });
}

/** The allow rules that between them cover all of the call, or null if they do not. */
export function covering(rules: string[], tool: string, intent: Intent, workspace: string): string[] | null {
  const forTool = rules.map(readRule).filter(({ name }) => fits(name, tool));
  if (intent.effect !== "command") {
    const used = forTool.find(({ pattern }) => pattern === undefined || callFits(pattern, intent, workspace));
    return used ? [used.rule] : null;
  }
  const tests = forTool.map(({ rule, pattern = "*" }) => ({ rule, test: fitting(pattern) }));
  const used = intent.line?.plain?.map((spellings) => tests.find(({ test }) => spellings.some(test))?.rule);
  return used?.every((rule) => rule !== undefined) ? [...new Set(used)] : null;
}
