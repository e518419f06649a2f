import { diffArrays } from "diff";
import { LIMITS, type LineCounts } from "../../contract/mod.ts";
import { encodingOf } from "../../support/files.ts";
import { defineJob } from "../../support/jobs/job.ts";
import { runJob } from "../../support/jobs/run.ts";

/** Past this, the lines are in so different an order that all count as replaced. */
const COMPARE_MS = 2000;

function linesOf(bytes: Uint8Array): string[] {
  return new TextDecoder(encodingOf(bytes), { ignoreBOM: true }).decode(bytes).match(/[^\n]*\n|[^\n]+/g) ?? [];
}

const countJob = defineJob(import.meta.url, function count(versions: { from: Uint8Array; to: Uint8Array }): LineCounts {
  const [from, to] = [linesOf(versions.from), linesOf(versions.to)];
  // A line that only one side has cannot be common. Without those, even a rewritten file is quick to compare.
  const [inFrom, inTo] = [new Set(from), new Set(to)];
  const parts = diffArrays(from.filter((line) => inTo.has(line)), to.filter((line) => inFrom.has(line)), {
    timeout: COMPARE_MS,
  });
  const common = (parts ?? []).reduce((sum, { added, removed, count }) => added || removed ? sum : sum + count, 0);
  return { added: to.length - common, removed: from.length - common };
});

/** For a change whose diff is too long to be counted from. */
export function countLines(from: Uint8Array, to: Uint8Array): Promise<LineCounts> {
  return runJob(countJob, { from, to }, { seconds: LIMITS.jobSeconds });
}
