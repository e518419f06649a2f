import { z } from "zod";
import type { Redactor } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { PathArgument, realPath } from "../paths.ts";
import type { Match, Search } from "./search-worker.ts";
import { defineTool, runAgain, succeeded, type Tool } from "../tool.ts";

function isPattern(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern.replace(/^\(\?i\)/, "")));
  } catch {
    return false;
  }
}

async function searchApart(search: Search, signal: AbortSignal): Promise<Match[]> {
  signal.throwIfAborted();
  const worker = new Worker(new URL("./search-worker.ts", import.meta.url), { type: "module" });
  const { promise, resolve, reject } = Promise.withResolvers<Match[]>();
  const stop = (): void => reject(new Error(`Gave up after ${LIMITS.searchSeconds} s. Simplify the pattern.`));
  const timer = setTimeout(stop, LIMITS.searchSeconds * 1000);
  signal.addEventListener("abort", stop);
  worker.onmessage = ({ data }) => resolve(data);
  worker.onerror = (event) => {
    event.preventDefault();
    reject(new Error(event.message));
  };
  worker.postMessage(search);
  try {
    return await promise;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
    worker.terminate();
  }
}

export function searchFiles(redactor: Redactor): Tool {
  return defineTool({
    name: "search_files",
    description: "Find the lines that match a regular expression, as path:line:text. Leaves out binary files, .git " +
      "and what .gitignore names.",
    schema: z.object({
      pattern: z.string().min(1).max(LIMITS.pathChars).refine(isPattern, "is not a valid regular expression")
        .describe("JavaScript syntax. Begin with (?i) to ignore case"),
      path: z.literal("").or(PathArgument).optional().describe("A file or a folder. Default: the workspace"),
    }),
    intent: ({ path = "" }, { workspace }) => ({ effect: "read" as const, path: realPath(workspace, path) }),
    recover: runAgain,

    async run({ pattern }, { path }, context) {
      const { shown, walk } = await import("./walk.ts");
      const found = await Array.fromAsync(walk(path, ["search_files", "read_file"], context));
      const paths = found.filter(({ isFile }) => isFile).map(({ path }) => path);
      const matches = await searchApart({ pattern, paths, secrets: redactor.values }, context.signal);
      const lines = matches.slice(0, LIMITS.searchMatches).map((it) =>
        `${shown(it.path, context)}:${it.line}:${it.text}`
      );
      if (matches.length > lines.length) lines.push("[There are more. Narrow the pattern or the path.]");
      return succeeded(lines.join("\n") || "[No matches.]");
    },
  });
}
