import { type ChangeStatus, LIMITS, type Omission } from "../../contract/mod.ts";
import type { CallRecord, FileStep } from "./archive.ts";
import { sameVersion } from "./version.ts";

/** All that some calls did to one file. There is more than one step if someone else changed it between two of them. */
export interface NetChange {
  path: string;
  status: ChangeStatus;
  steps: FileStep[];
}

export interface NetChanges {
  /** In the order of their paths. */
  files: NetChange[];
  omitted: Omission[];
}

function statusOf(steps: FileStep[]): ChangeStatus {
  if (steps.at(-1)!.after === null) return "deleted";
  return steps[0]!.before === null ? "added" : "modified";
}

/** Joins each step to the one that it follows on from, and drops those that cancel out. */
export async function netChanges(records: AsyncIterable<CallRecord>): Promise<NetChanges> {
  const stepsByPath = new Map<string, FileStep[]>();
  const omitted = new Map<string, Omission>();
  for await (const record of records) {
    for (const step of record.steps) {
      const steps = stepsByPath.get(step.path) ?? [];
      const followsOn = steps.length > 0 && sameVersion(steps.at(-1)!.after, step.before);
      const before = followsOn ? steps.pop()!.before : step.before;
      if (!sameVersion(before, step.after)) steps.push({ ...step, before });
      stepsByPath.set(step.path, steps);
    }
    for (const omission of record.omitted) {
      if (omitted.size < LIMITS.omittedChanges) omitted.set(omission.path ?? omission.reason, omission);
    }
  }
  const files = [...stepsByPath.keys()].sort().flatMap((path) => {
    const steps = stepsByPath.get(path)!;
    return steps.length > 0 ? [{ path, status: statusOf(steps), steps }] : [];
  });
  return { files, omitted: [...omitted.values()] };
}
