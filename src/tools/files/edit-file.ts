import { z } from "zod";
import { defineFileChange } from "./file-change.ts";
import { PathArgument } from "../paths.ts";

function decode(path: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error(`${path} is not UTF-8 text, and editing it could damage it. Nothing was changed.`);
  }
}

/** The offset in `text` of what is at `offset` once each CRLF has become LF. */
function rawOffset(text: string, offset: number): number {
  for (let at = text.indexOf("\r\n"); at >= 0 && at < offset; at = text.indexOf("\r\n", at + 2)) offset++;
  return offset;
}

function toLf(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/** Replaces the one occurrence of `oldText`, whatever its line ends are. New lines end as those that they replace. */
export function replaceOnce(text: string, oldText: string, newText: string): string {
  const [haystack, needle] = [toLf(text), toLf(oldText)];
  const at = haystack.indexOf(needle);
  if (at < 0) throw new Error("old_text was not found. Read the file again and copy the text exactly.");
  if (haystack.includes(needle, at + 1)) {
    throw new Error("old_text occurs more than once. Include enough of the lines around it to make it unique.");
  }
  const [start, end] = [rawOffset(text, at), rawOffset(text, at + needle.length)];
  const replaced = text.slice(start, end).match(/\r?\n/g) ?? [];
  const usual = /\r?\n/.exec(text.slice(end))?.[0] ?? /\r?\n/.exec(text)?.[0] ?? "\n";
  let line = 0;
  const fitted = newText.replace(/\r?\n/g, () => replaced[line++] ?? replaced.at(-1) ?? usual);
  return text.slice(0, start) + fitted + text.slice(end);
}

export const editFile = defineFileChange({
  name: "edit_file",
  description: "Replace one piece of a text file. old_text must occur exactly once, copied from the file without " +
    "line numbers. Line endings need not match, and the rest of the file is left byte for byte.",
  schema: z.object({ path: PathArgument, old_text: z.string().min(1), new_text: z.string() }),
  apply({ path, old_text, new_text }, before) {
    if (before === null) throw new Error(`There is no file ${path}. To create one, use write_file.`);
    return new TextEncoder().encode(replaceOnce(decode(path, before), old_text, new_text));
  },
});
