import { isCutDiff, readDiff } from "../../contract/cards/diff.ts";
import { type ChangedFile, LIMITS, type LineCounts, type Page } from "../../contract/mod.ts";
import { encodingOf } from "../../support/files.ts";
import { JobTooCostly } from "../../support/jobs/job.ts";
import { headAndTail } from "../../support/text.ts";
import { diffOf } from "../files/diff.ts";
import { looksBinary } from "../files/file-content.ts";
import type { Archive, FileStep } from "./archive.ts";
import { countLines } from "./line-counts.ts";
import type { NetChange } from "./net-changes.ts";
import type { Version } from "./version.ts";

const GIT_MODES = { file: "100644", executable: "100755", link: "120000" };
/** A page ends after this long, so that a reply comes soon whatever the files are. */
const PAGE_MS = 5000;
/** JSON may take six bytes to spell one character. */
const PAGE_CHARS = LIMITS.pageBytes / 6 - LIMITS.diffChars;

function isBinary(bytes: Uint8Array): boolean {
  return encodingOf(bytes) === "utf-8" && looksBinary(bytes);
}

type Described = Pick<ChangedFile, "diff" | "lines" | "binary">;

function sumOf(counts: LineCounts[]): LineCounts {
  const sum = (name: keyof LineCounts): number => counts.reduce((total, count) => total + count[name], 0);
  return { added: sum("added"), removed: sum("removed") };
}

/** A diff that was too costly to work out shows every line as replaced, under a heading with no counts. */
function isExact(diff: string): boolean {
  return !isCutDiff(diff) && !/^@@ from line /m.test(diff);
}

async function describeStep(
  { path, before, after }: FileStep,
  archive: Archive,
  secrets: string[],
): Promise<Described> {
  const contentOf = (version: Version | null): Promise<Uint8Array | null> =>
    version ? archive.content(version.id) : Promise.resolve(new Uint8Array());
  const modes = before && after && before.kind !== after.kind
    ? `old mode ${GIT_MODES[before.kind]}\nnew mode ${GIT_MODES[after.kind]}\n`
    : "";
  if (before?.id === after?.id) return { diff: modes, lines: sumOf([]) };
  const [from, to] = [await contentOf(before), await contentOf(after)];
  if (!from || !to) return { diff: "(The snapshot of this file is damaged.)\n" };
  if (isBinary(from) || isBinary(to)) {
    const sizes = before && after ? `${from.length} bytes, then ${to.length}` : `${(after ? to : from).length} bytes`;
    return { diff: `${modes}(Binary data: ${sizes}.)\n`, binary: true };
  }
  try {
    const diff = await diffOf(path, before && from, { start: 0, end: from.length, bytes: to }, secrets);
    const lines = isExact(diff) ? sumOf(readDiff(diff)) : await countLines(from, to);
    return { diff: modes + (after ? diff : diff.replace(/^\+\+\+ .*/m, "+++ /dev/null")), lines };
  } catch (error) {
    if (error instanceof JobTooCostly) return { diff: `(There is no diff. ${error.message})\n` };
    throw error;
  }
}

async function describeFile(file: NetChange, archive: Archive, secrets: string[]): Promise<ChangedFile> {
  const { path, status, steps, duringCommand } = file;
  const described: Described[] = [];
  for (const step of steps) described.push(await describeStep(step, archive, secrets));
  const [from, to] = [steps[0]!.before?.kind, steps.at(-1)!.after?.kind];
  return {
    path,
    status,
    diff: described.reduce((text, { diff }) => headAndTail(text + diff, LIMITS.diffChars), ""),
    ...described.every(({ lines }) => lines) && { lines: sumOf(described.map(({ lines }) => lines!)) },
    ...described.some(({ binary }) => binary) && { binary: true },
    ...from && to && from !== to && { mode: { from, to } },
    ...duringCommand && { during_command: true },
  };
}

/** `limit` of the files from the position `first`, with their diffs; or fewer, if those are long. */
export async function pageOfDiffs(
  files: NetChange[],
  { first, limit }: { first: number; limit: number },
  archive: Archive,
  secrets: string[],
): Promise<Page<ChangedFile>> {
  const items: ChangedFile[] = [];
  const deadline = performance.now() + PAGE_MS;
  let chars = 0;
  for (const file of files.slice(first, first + limit)) {
    const item = await describeFile(file, archive, secrets);
    items.push(item);
    chars += item.path.length + item.diff.length;
    if (chars > PAGE_CHARS || performance.now() > deadline) break;
  }
  const next = first + items.length;
  return { items, next_cursor: next < files.length ? String(next) : null };
}
