import { z } from "zod";
import type { Redactor } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { QUICK_SIZE, runQuickJob } from "../../support/jobs/run.ts";
import { PathArgument } from "../paths.ts";
import type { Tool } from "../tool.ts";
import { defineFileChange } from "./file-change.ts";
import { rewriteJob } from "./rewrite.ts";

export function writeFile({ values: secrets }: Redactor): Tool {
  return defineFileChange({
    name: "write_file",
    description: "Create a file, or replace all of one, which keeps its line endings and encoding. Missing folders " +
      "are made. To change part of a file, use edit_file.",
    schema: z.object({ path: PathArgument, content: z.string() }),
    replacesAll: true,
    secrets,
    async change({ content }, before) {
      if (!before?.length) return { start: 0, end: 0, bytes: new TextEncoder().encode(content) };
      const options = { seconds: LIMITS.jobSeconds, isQuick: before.length + content.length <= QUICK_SIZE };
      const bytes = await runQuickJob(rewriteJob, { before, content, secrets }, options);
      return { start: 0, end: before.length, bytes };
    },
  });
}
