/** Whether a rule's pattern fits what a call would do: narrowly for an allow rule, and widely for any other. */
import { basename, isAbsolute, relative } from "node:path";
import { expandHome, isInside } from "../support/files.ts";
import { fitting } from "../support/wildcards.ts";
import type { Intent } from "./intent.ts";
import { commandPatterns, optionsTest, pathPatterns } from "./wide-patterns.ts";

export type Fit = (intent: Intent, workspace: string) => boolean;

type Test = (text: string) => boolean;

export function shownPath(path: string, workspace: string): string {
  return isAbsolute(path) && isInside(path, workspace) ? relative(workspace, path) || "." : path;
}

/** Whether the call is a command line that has not been read, as one past the limits is not. It may hold anything. */
export function isTooComplex(intent: Intent | null): boolean {
  return intent?.effect === "command" && !intent.line?.parts;
}

/** Whether the call is a command line that `fit` holds for only by what its text leaves open. */
export function fitsByOpenEnd(fit: Fit, intent: Intent | null): boolean {
  return intent?.effect === "command" && !!intent.line && !fit({ ...intent, line: { ...intent.line, starts: [] } }, "");
}

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => made ??= make();
}

interface PathForms {
  path: string;
  workspace: string;
  shown: string;
  name: string;
  /** In lower case, with a `/` at each end. */
  enclosed: string;
  segments: string[];
  isRelative: boolean;
}

let lastForms: PathForms | undefined;

/** One path is tried against every rule in turn, and its forms cost more than a match does. */
function formsOf(path: string, workspace: string): PathForms {
  if (lastForms?.path === path && lastForms.workspace === workspace) return lastForms;
  const [lower, isRelative] = [path.toLowerCase(), !isAbsolute(path)];
  const [shown, name, enclosed] = [shownPath(path, workspace), basename(path), `${isRelative ? "/" : ""}${lower}/`];
  return lastForms = { path, workspace, shown, name, enclosed, segments: lower.split("/"), isRelative };
}

function pathTest(pattern: string): (forms: PathForms) => boolean {
  const test = fitting(expandHome(pattern).replace(/^\.\//, "").replace(/\/$/, "/*"));
  const takesName = !pattern.startsWith("./");
  return ({ path, shown, name }) => test(path) || test(shown) || (takesName && test(name));
}

/** The pattern may name the file or any folder above it, in any case, and from wherever its writer counted. */
function widePathTest(pattern: string): (forms: PathForms) => boolean {
  const wanted = expandHome(pattern).toLowerCase().replace(/^\.\//, "").replace(/(?<=.)\/$/, "");
  if (!wanted.includes("/")) {
    const test = fitting(wanted);
    return ({ segments }) => segments.some(test);
  }
  const test = fitting(`${isAbsolute(wanted) ? "" : "*/"}${wanted.replace(/\/$/, "")}/*`);
  // An outside asker may give a path and not the folder that it starts from, which could then be any of these.
  const tails = [...wanted.matchAll(/\/(?=[^*])/g)].map(({ index }) => fitting(`${wanted.slice(index)}/*`));
  return ({ enclosed, isRelative }) => test(enclosed) || (isRelative && tails.some((tail) => tail(enclosed)));
}

/** The host and the path are matched apart, so that a `*` in the one never reaches into the other. */
function urlTest(pattern: string): (intent: Intent & { effect: "fetch" }) => boolean {
  const [, scheme = "*", host, path = "*"] = /^(?:domain:|([^/]*):\/\/)?([^/]*)(\/.*)?$/s.exec(pattern)!;
  const [isScheme, isHost, isPath] = [`${scheme}:`, host!.toLowerCase(), path].map(fitting) as [Test, Test, Test];
  return ({ url, site }) => {
    if (!isHost(site) && !isHost(site.slice(0, site.lastIndexOf(":")))) return false;
    const { protocol, pathname, search } = new URL(url);
    return isScheme(protocol) && isPath(pathname + search);
  };
}

/** For all but a command, of which an allow rule may cover a part. */
export function narrowFit(pattern: string): Fit {
  const [isPath, isUrl] = [once(() => pathTest(pattern)), once(() => urlTest(pattern))];
  const [isSubject, isAsked] = [fitting(pattern.toLowerCase()), once(() => fitting(expandHome(pattern)))];
  return (intent, workspace) => {
    switch (intent.effect) {
      case "read":
      case "write":
        return isPath()(formsOf(intent.path, workspace));
      case "fetch":
        return isUrl()(intent);
      case "connector":
        return isSubject(intent.subject?.toLowerCase() ?? "");
      case "ask":
        return (intent.subjects ?? [""]).some(isAsked());
      case "command":
      case "none":
        return false;
    }
  };
}

/** `git push *` and `git push:*` both hold for `git push`, with or without arguments. */
function commandTest(pattern: string): (intent: Intent & { effect: "command" }) => boolean {
  const hasOptions = optionsTest(pattern);
  const tests = [...commandPatterns(pattern).map(fitting), ...hasOptions ? [hasOptions] : []];
  const [head] = pattern.replace(/\s+/g, " ").replace(/^\^/, "").split(/[ :.]?\*/) as [string];
  const goesOn = head !== "" && pattern.includes("*");
  const [program] = head.split(" ") as [string];
  return ({ line }) => {
    if (!line?.parts) return true;
    for (const part of line.parts) if (part.startsWith(program) && tests.some((test) => test(part))) return true;
    // What the line leaves open may be the rest of the pattern's start, or whatever comes after that.
    return line.starts.some((known) => head.startsWith(known) || (goesOn && known.startsWith(head)));
  };
}

/** In doubt, it fits. */
export function wideFit(pattern: string): Fit {
  const [isCommand, isPath] = [once(() => commandTest(pattern)), once(() => pathPatterns(pattern).map(widePathTest))];
  const [asWritten, isWhole] = [narrowFit(pattern), fitting(pattern)];
  return (intent, workspace) => {
    if (intent.effect === "command") return isCommand()(intent);
    if ("path" in intent && isPath().some((test) => test(formsOf(intent.path, workspace)))) return true;
    return asWritten(intent, workspace) || (intent.effect === "fetch" && isWhole(intent.url));
  };
}
