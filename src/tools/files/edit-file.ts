import { Buffer, isUtf8 } from "node:buffer";
import { z } from "zod";
import type { Redactor } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { paced } from "../../support/pace.ts";
import { REDACTED } from "../../support/text.ts";
import { PathArgument, realPath } from "../paths.ts";
import type { Tool } from "../tool.ts";
import { defineFileChange, type Edit } from "./file-change.ts";
import { findText } from "./find-text.ts";
import { missingFile } from "./near-name.ts";
import type { Splice } from "./splice.ts";

const CR = 0x0d;
const LF = 0x0a;

/** The first line end at or after `from`. */
function lineEndFrom(content: Uint8Array, from: number): string | undefined {
  const at = content.indexOf(LF, from);
  if (at < 0) return undefined;
  return content[at - 1] === CR ? "\r\n" : "\n";
}

async function notFound(content: Uint8Array, oldText: string): Promise<Error> {
  const failure = (remedy: string): Error => new Error(`old_text was not found. ${remedy}`);
  if (oldText.includes(REDACTED)) {
    return failure(`${REDACTED} stands for a secret in the file, so edit only the text around it.`);
  }
  const firstLine = oldText.trim().split("\n", 1)[0]!.trim();
  const isThere = firstLine !== "" && (await findText(content, firstLine, 1)).length > 0;
  const hint = isThere ? "Its first line is there, so its indentation or a later line differs. " : "";
  return failure(`${hint}Read the file again and copy the text exactly.`);
}

/** `newText` with its lines ended as those of `replaced` are. Further ones end as its last, or else with `usual`. */
function withLineEndsOf(replaced: Uint8Array, newText: string, usual: string): Uint8Array {
  const ends = new TextDecoder().decode(replaced).match(/\r?\n/g) ?? [];
  const lines = newText.split(/\r?\n/);
  const kept = lines.splice(0, Math.min(ends.length, lines.length - 1)).map((line, at) => line + ends[at]);
  return new TextEncoder().encode(kept.join("") + lines.join(ends.at(-1) ?? usual));
}

/** Replaces the one occurrence of `oldText`, whatever its line ends are. */
export async function replaceOnce(content: Uint8Array, oldText: string, newText: string): Promise<Splice> {
  const [match, another] = await findText(content, oldText, 2);
  if (!match) throw await notFound(content, oldText);
  if (another) {
    throw new Error(
      "old_text occurs more than once. Include enough of the lines around it to make it unique, or set replace_all.",
    );
  }
  const usual = lineEndFrom(content, match.end) ?? lineEndFrom(content, 0) ?? "\n";
  return { ...match, bytes: withLineEndsOf(content.subarray(match.start, match.end), newText, usual) };
}

/** Of occurrences that overlap, the first is replaced. */
async function replaceAll(content: Uint8Array, oldText: string, newText: string): Promise<Edit> {
  const matches = await findText(content, oldText, LIMITS.replacedPlaces + 1);
  if (matches.length === 0) throw await notFound(content, oldText);
  if (matches.length > LIMITS.replacedPlaces || matches.length * newText.length > LIMITS.fileBytes) {
    const limits = `${LIMITS.replacedPlaces} places and ${LIMITS.fileBytes} bytes`;
    throw new Error(`replace_all is limited to ${limits}. Nothing was changed. Use a command such as sed.`);
  }
  const usual = lineEndFrom(content, 0) ?? "\n";
  const { start } = matches[0]!;
  const pieces: Uint8Array[] = [];
  let end = start;
  await paced(matches, (match) => {
    if (match.start < end) return;
    const replacement = withLineEndsOf(content.subarray(match.start, match.end), newText, usual);
    pieces.push(content.subarray(end, match.start), replacement);
    end = match.end;
  });
  return { start, end, bytes: Buffer.concat(pieces), remark: `Places replaced: ${pieces.length / 2}.` };
}

/** A model that has read a secret as the marker may copy the marker, meaning the secret. */
async function refuseCopiedMarker(content: Uint8Array, secrets: string[]): Promise<void> {
  for (const secret of secrets) {
    if ((await findText(content, secret, 1)).length === 0) continue;
    throw new Error(
      `new_text has ${REDACTED}, which stands for a secret in this file and would not be written as that secret. ` +
        "Nothing was changed. Edit only the text around it.",
    );
  }
}

export function editFile({ values: secrets }: Redactor): Tool {
  return defineFileChange({
    name: "edit_file",
    description:
      "Replace a piece of a text file. Copy old_text from the file, without line numbers. It must occur exactly " +
      "once, unless replace_all is set. Line endings need not match, and the rest of the file is left byte for byte.",
    schema: z.object({
      path: PathArgument,
      old_text: z.string().min(1),
      new_text: z.string(),
      replace_all: z.boolean().optional().describe("Replace every occurrence, however many"),
    }),
    secrets,
    async change({ path, old_text, new_text, replace_all }, before, scope) {
      if (before === null) {
        throw await missingFile("file", realPath(scope.workspace, path), scope, "To create one, use write_file.");
      }
      if (!isUtf8(before)) {
        throw new Error(`${path} is not UTF-8 text, and editing it could damage it. Nothing was changed.`);
      }
      if (new_text.includes(REDACTED) && !old_text.includes(REDACTED)) await refuseCopiedMarker(before, secrets);
      return await (replace_all ? replaceAll : replaceOnce)(before, old_text, new_text);
    },
  });
}
