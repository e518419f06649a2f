import { z } from "zod";
import { LIMITS } from "../../contract/mod.ts";
import { PathArgument, realPath } from "../paths.ts";
import { defineTool, runAgain, succeeded } from "../tool.ts";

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
    const [{ shown, walk }, { default: picomatch }] = await Promise.all([import("./walk.ts"), import("picomatch")]);
    const wanted = glob ? picomatch(glob, { dot: true, basename: !glob.includes("/") }) : () => true;
    const paths: string[] = [];
    for await (const found of walk(path, ["list_files"], context)) {
      if (!wanted(found.name)) continue;
      if (paths.length === LIMITS.listedFiles) {
        return succeeded(`${paths.sort().join("\n")}\n[There are more. Name a folder or a glob.]`);
      }
      paths.push(shown(found.path, context));
    }
    return succeeded(paths.sort().join("\n") || "[No files.]");
  },
});
