import { z } from "zod";
import { LIMITS } from "../../contract/mod.ts";
import { PathArgument, realPath } from "../paths.ts";
import { defineTool, runAgain } from "../tool.ts";
import { runWalk } from "./run-walk.ts";

export const listFiles = defineTool({
  name: "list_files",
  description: "List the files under a folder, nearest first, leaving out .git and what .gitignore names.",
  schema: z.object({
    path: z.literal("").or(PathArgument).optional().describe("Default: the workspace"),
    glob: z.string().max(LIMITS.nameChars).optional().describe("Such as *.ts, or src/**/*.test.ts"),
  }),
  intent: ({ path = "" }, { workspace }) => ({ effect: "read" as const, path: realPath(workspace, path) }),
  recover: runAgain,

  async run({ glob }, { path }, context) {
    const { listJob } = await import("./walk-jobs.ts");
    return await runWalk(listJob, { root: path, glob }, context, "Name a smaller folder.");
  },
});
