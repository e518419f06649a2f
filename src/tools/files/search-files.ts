import { z } from "zod";
import type { Redactor } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { PathArgument, realPath } from "../paths.ts";
import { defineTool, runAgain, type Tool } from "../tool.ts";
import { runWalk } from "./run-walk.ts";
import { searchExpression } from "./search-pattern.ts";

function isPattern(pattern: string): boolean {
  try {
    return Boolean(searchExpression(pattern));
  } catch {
    return false;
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
      glob: z.string().max(LIMITS.nameChars).optional().describe(
        "Only files like this under path, such as *.ts or src/**/*.py",
      ),
      context: z.int().min(0).max(LIMITS.searchContextLines).optional()
        .describe("Lines to show before and after each match, as path-line-text"),
    }),
    intent: ({ path = "" }, { workspace }) => ({ effect: "read" as const, path: realPath(workspace, path) }),
    recover: runAgain,

    async run({ pattern, glob, context: around = 0 }, { path }, context) {
      const { searchJob } = await import("./walk-jobs.ts");
      const search = { root: path, pattern, glob, around, secrets: redactor.values };
      return await runWalk(searchJob, search, context, "Simplify the pattern, or name a smaller folder.");
    },
  });
}
