/** Reads an export one entry at a time, whether it is still one entry to a line, or has been laid out anew. */
import { createReadStream } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { type AuditEntry, LIMITS } from "../../contract/mod.ts";
import { messageOf } from "../../support/log.ts";
import { usage } from "./failure.ts";

/** The file stops being JSON, or ends too soon. */
export class BrokenExport extends Error {}

const HOW_TO_EXPORT = "Export the log with: holdpoint audit --json > audit.json";
/** A brace, or a string. One that the text ends within has no closing quote. */
const TOKEN = /[{}]|"[^"\\]*(?:\\[^][^"\\]*)*(")?/g;

async function* textOf(path: string): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  try {
    for await (const bytes of path === "-" ? Deno.stdin.readable : createReadStream(path)) {
      decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? "utf-8");
      yield decoder.decode(bytes, { stream: true });
    }
  } catch (error) {
    throw usage(`${path} cannot be read: ${messageOf(error)}`);
  }
}

/** The JSON of the outermost objects that are whole in `text`, and what follows them. */
function splitObjects(text: string): { objects: string[]; rest: string } {
  const objects: string[] = [];
  let [depth, end] = [0, 0];
  for (const { 0: token, 1: closingQuote, index } of text.matchAll(TOKEN)) {
    if (token === "{") depth++;
    else if (token !== "}" && !closingQuote) break;
    else if (token === "}" && --depth === 0) objects.push(text.slice(end, end = index + 1));
  }
  return { objects, rest: text.slice(end) };
}

function parseEntry(json: string): AuditEntry {
  try {
    return JSON.parse(json.replace(/^\s*[[,]/, ""));
  } catch {
    throw new BrokenExport();
  }
}

function requireCheckable(path: string, entry: AuditEntry, isFirst: boolean): void {
  if (isFirst && !("seq" in entry)) throw usage(`${path} is JSON, but no list of audit entries. ${HOW_TO_EXPORT}`);
  if (isFirst && !("hash" in entry)) throw usage(`The first entry of ${path} has no hash. ${HOW_TO_EXPORT}`);
  if (entry.call?.withheld) {
    throw usage(`${path} is a member's view, which lacks some fields. Export the log with a token of scope audit.`);
  }
}

export async function* entriesInFile(path: string): AsyncGenerator<AuditEntry> {
  let [rest, opening, count] = ["", "", 0];
  for await (const text of textOf(path)) {
    opening ||= text.trimStart().slice(0, 1);
    if (!"[{".includes(opening)) {
      throw usage(
        `${path} is not JSON. CSV and the plain listing lack fields, and cannot be checked. ${HOW_TO_EXPORT}`,
      );
    }
    const split = splitObjects(rest + text);
    for (const json of split.objects) {
      const entry = parseEntry(json);
      requireCheckable(path, entry, count++ === 0);
      yield entry;
    }
    rest = split.rest;
    if (rest.length > LIMITS.batchBytes) throw new BrokenExport();
  }
  if (!opening) throw usage(`${path} is empty. ${HOW_TO_EXPORT}`);
  const ending = opening === "{" ? "" : count === 0 ? "[]" : "]";
  if (rest.replace(/\s/g, "") !== ending) throw new BrokenExport();
}
