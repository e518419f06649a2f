import { Buffer } from "node:buffer";
import { LIMITS } from "../../contract/mod.ts";
import type { Scope } from "../../policy/scope.ts";
import { defineJob } from "../../support/jobs/job.ts";
import { TIMED_OUT, withTimeLimit } from "../../support/jobs/time-limit.ts";
import { linesOf, redacted } from "../../support/text.ts";
import { looksBinary, readBytes } from "./file-content.ts";
import { searchExpression } from "./search-pattern.ts";
import { type Found, shown, walk } from "./walk.ts";

const CONTEXT_CHARS = 200;
/** Kept free in a result for the line that says there is more. */
const NOTE_CHARS = 100;
/** Names matched under one time limit, which costs more to set than a match does. */
const GLOB_BATCH = 100;

/** The first `most` lines, or fewer if they would not fit in a result. */
async function firstLines(all: AsyncIterable<string>, most: number): Promise<{ lines: string[]; more: boolean }> {
  const lines: string[] = [];
  let room = LIMITS.resultChars - NOTE_CHARS;
  for await (const line of all) {
    room -= line.length + 1;
    if (lines.length === most || room < 0) return { lines, more: true };
    lines.push(line);
  }
  return { lines, more: false };
}

async function* matchingGlob(files: AsyncIterable<Found>, glob: string): AsyncGenerator<Found> {
  const { default: picomatch } = await import("picomatch");
  const wanted = picomatch(glob, { dot: true, basename: !glob.includes("/") });
  const batch: Found[] = [];
  const matchBatch = (): Found[] => {
    const matches = withTimeLimit(LIMITS.globSeconds * 1000, () => batch.splice(0).filter(({ name }) => wanted(name)));
    if (matches !== TIMED_OUT) return matches;
    throw new Error(
      `The glob ${glob} takes too long to match. Use fewer stars, and write \\( and \\) for brackets in a name.`,
    );
  };
  for await (const found of files) if (batch.push(found) === GLOB_BATCH) yield* matchBatch();
  yield* matchBatch();
}

interface Listing {
  root: string;
  glob: string | undefined;
  scope: Scope;
}

async function* listed({ root, glob, scope }: Listing): AsyncGenerator<string> {
  const files = walk(root, ["list_files"], scope);
  for await (const { path } of glob ? matchingGlob(files, glob) : files) yield shown(path, scope);
}

export const listJob = defineJob(import.meta.url, async function list(listing: Listing): Promise<string> {
  const { lines, more } = await firstLines(listed(listing), LIMITS.listedFiles);
  lines.sort();
  if (more) lines.push("[There are more. Name a folder or a glob.]");
  return lines.join("\n") || "[No files.]";
});

interface Search {
  root: string;
  pattern: string;
  glob: string | undefined;
  /** How many lines to show on each side of a match. */
  around: number;
  scope: Scope;
  /** Taken out before matching, so that neither a pattern nor a cut line gives part of one away. */
  secrets: string[];
}

/** A copy, since a slice would keep the whole file in memory. It also mends a character that was cut in two. */
function excerpt(line: string, at: number): string {
  return Buffer.from(line.slice(Math.max(0, at - CONTEXT_CHARS), at + CONTEXT_CHARS)).toString();
}

/** The lines of one file that match, and those around them, in grep's format. */
function* matchesIn(name: string, text: string, expression: RegExp, around: number): Generator<string> {
  const before: string[] = [];
  let number = 0;
  let lastMatch = -Infinity;
  for (const line of linesOf(text)) {
    number++;
    const index = line.search(expression);
    if (index >= 0) {
      const first = number - before.length;
      yield* before.splice(0).map((earlier, at) => `${name}-${first + at}-${excerpt(earlier, 0)}`);
      yield `${name}:${number}:${excerpt(line, index)}`;
      lastMatch = number;
    } else if (number <= lastMatch + around) yield `${name}-${number}-${excerpt(line, 0)}`;
    else if (around > 0 && before.push(line) > around) before.shift();
  }
}

async function* matches({ root, pattern, glob, around, scope, secrets }: Search): AsyncGenerator<string> {
  const expression = searchExpression(pattern);
  const files = walk(root, ["search_files", "read_file"], scope);
  for await (const { path, isFile } of glob ? matchingGlob(files, glob) : files) {
    const bytes = isFile && await readBytes(path).catch(() => null);
    if (!bytes || looksBinary(bytes)) continue;
    yield* matchesIn(shown(path, scope), redacted(new TextDecoder().decode(bytes), secrets), expression, around);
  }
}

export const searchJob = defineJob(import.meta.url, async function search(search: Search): Promise<string> {
  const { lines, more } = await firstLines(matches(search), LIMITS.searchMatches);
  if (more) lines.push("[There are more. Narrow the pattern or the path.]");
  return lines.join("\n") || "[No matches.]";
});
