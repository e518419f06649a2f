import { z } from "zod";
import type { Redactor } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { decodeSaved } from "../../support/files.ts";
import { looksBinary, readBytes } from "./file-content.ts";
import { PathArgument, realPath } from "../paths.ts";
import { defineTool, runAgain, succeeded, type Tool } from "../tool.ts";

function decode(path: string, bytes: Uint8Array): { text: string; note: string } {
  if (looksBinary(bytes) && bytes[0]! < 0xfe) throw new Error(`${path} is a binary file of ${bytes.length} bytes.`);
  try {
    return { text: decodeSaved(bytes), note: "" };
  } catch {
    return { text: new TextDecoder().decode(bytes), note: "\n[Not UTF-8: some bytes are shown as \ufffd.]" };
  }
}

export function readFile(redactor: Redactor): Tool {
  return defineTool({
    name: "read_file",
    description:
      `Read a text file, with line numbers. Gives up to ${LIMITS.readLines} lines, and says how to get more.`,
    schema: z.object({
      path: PathArgument,
      offset: z.int().min(0).optional().describe("The first line to read, counted from 1"),
      limit: z.int().min(1).optional().describe("How many lines"),
    }),
    intent: ({ path }, { workspace }) => ({ effect: "read" as const, path: realPath(workspace, path) }),
    recover: runAgain,

    async run({ offset, limit = LIMITS.readLines }, { path }) {
      const bytes = await readBytes(path);
      if (bytes === null) throw new Error(`There is no file ${path}.`);
      const { text, note } = decode(path, bytes);
      if (text === "") return succeeded("[The file is empty.]");
      const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
      const first = Math.max(1, offset ?? 1);
      if (first > lines.length) throw new Error(`${path} has only ${lines.length} lines.`);
      const shown: string[] = [];
      let room: number = LIMITS.resultChars;
      for (const line of lines.slice(first - 1, first - 1 + Math.min(limit, LIMITS.readLines))) {
        const numbered = `${first + shown.length}\t${redactor.excerpt(line, LIMITS.resultChars)}`;
        if (shown.length > 0 && numbered.length > room) break;
        shown.push(numbered);
        room -= numbered.length + 1;
      }
      const last = first + shown.length - 1;
      const more = last < lines.length
        ? `\n[Lines ${first}-${last} of ${lines.length}. Go on at offset ${last + 1}.]`
        : "";
      return succeeded(shown.join("\n") + more + note);
    },
  });
}
