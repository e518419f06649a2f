import { z } from "zod";
import type { Redactor } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { QUICK_SIZE, runQuickJob } from "../../support/jobs/run.ts";
import { messageOf } from "../../support/log.ts";
import { agentsFilesAbove } from "../agents-files.ts";
import { asImage, imageTypeOf } from "../images.ts";
import { PathArgument, realPath } from "../paths.ts";
import { defineTool, type Outcome, runAgain, succeeded, type Tool } from "../tool.ts";
import { readBytes, roomFor } from "./file-content.ts";
import { missingFile } from "./near-name.ts";
import { readLinesJob } from "./read-lines.ts";

function imageOutcome(path: string, bytes: Uint8Array): Outcome {
  try {
    return { ...succeeded(`[${path} is an image of ${bytes.length} bytes. It follows.]`), images: [asImage(bytes)] };
  } catch (error) {
    return { status: "failed", result: `${path} cannot be shown: ${messageOf(error)}.` };
  }
}

export function readFile({ values: secrets }: Redactor): Tool {
  return defineTool({
    name: "read_file",
    description:
      `Read a text file, with line numbers. Gives up to ${LIMITS.readLines} lines, and says how to get more. ` +
      "A PNG, JPEG, GIF or WebP image is shown to you.",
    schema: z.object({
      path: PathArgument,
      offset: z.int().min(0).optional().describe("The first line to read, counted from 1"),
      limit: z.int().min(1).optional().describe("How many lines"),
    }),
    intent: ({ path }, { workspace }) => ({ effect: "read" as const, path: realPath(workspace, path) }),
    recover: runAgain,

    async run({ offset = 1, limit = LIMITS.readLines }, { path }, context) {
      using _room = await roomFor(path, context.signal);
      const bytes = await readBytes(path);
      if (bytes === null) throw await missingFile("file", path, context);
      if (imageTypeOf(bytes)) return imageOutcome(path, bytes);
      const reading = { path, bytes, first: Math.max(1, offset), limit: Math.min(limit, LIMITS.readLines), secrets };
      const options = { seconds: LIMITS.jobSeconds, signal: context.signal, isQuick: bytes.length <= QUICK_SIZE };
      const lines = await runQuickJob(readLinesJob, reading, options);
      return { ...succeeded(lines), agentsFiles: await agentsFilesAbove(path, context) };
    },
  });
}
