import { basename } from "node:path";
import type { ChangeStatus, Omission } from "../../contract/mod.ts";
import { type CallRecord, fewOmissions, type FileStep, type RecordedOmission } from "./archive.ts";
import { sameVersion } from "./version.ts";

/** All that some calls did to one file. There is more than one step if someone else changed it between two of them. */
export interface NetChange {
  path: string;
  status: ChangeStatus;
  steps: FileStep[];
  /** Whether it was, at least once, only seen to change while a command ran. */
  duringCommand: boolean;
}

export interface NetChanges {
  /** In the order of their paths. */
  files: NetChange[];
  omitted: Omission[];
  /** Why what a command did is not kept, if that was so for one that changed something. */
  note: string | undefined;
}

function statusOf(steps: FileStep[]): ChangeStatus {
  if (steps.at(-1)!.after === null) return "deleted";
  return steps[0]!.before === null ? "added" : "modified";
}

const LOSSES = {
  deleted: "It is gone, and a revert cannot bring it back.",
  changed: "A revert cannot bring back what it held.",
  maybe: "A revert cannot bring back what it may have held.",
};

/** After `gzip big.csv`, a revert takes big.csv.gz away and gives nothing back. The reason must say so. */
function withLoss({ path, reason, lost }: RecordedOmission, files: NetChange[]): Omission {
  if (!lost) return { path, reason };
  const written = files.filter(({ status }) => status !== "deleted");
  const heir = written.find((file) => file.path.includes(basename(path!))) ??
    written.find(({ status }) => status === "added") ?? written[0];
  const warning = heir &&
    `If its content went into another file, such as ${heir.path}, reverting that file leaves no copy in the ` +
      "workspace, only the one that is set aside.";
  return { path, reason: [reason, LOSSES[lost], warning].filter(Boolean).join(" ") };
}

/** Joins each step to the one that it follows on from, and drops those that cancel out. */
export async function netChanges(records: AsyncIterable<CallRecord> | CallRecord[]): Promise<NetChanges> {
  const stepsByPath = new Map<string, FileStep[]>();
  const omitted = new Map<string, RecordedOmission>();
  const duringCommand = new Set<string>();
  let note: string | undefined;
  for await (const record of records) {
    note ??= record.note;
    for (const step of record.steps) {
      if (!record.by_file_tool) duringCommand.add(step.path);
      const steps = stepsByPath.get(step.path) ?? [];
      const followsOn = steps.length > 0 && sameVersion(steps.at(-1)!.after, step.before);
      const before = followsOn ? steps.pop()!.before : step.before;
      if (!sameVersion(before, step.after)) steps.push({ ...step, before });
      stepsByPath.set(step.path, steps);
    }
    // Most commands touch some cache. Only one that also adds a file can have moved something out of it.
    const addsFile = record.steps.some(({ before }) => before === null);
    for (const omission of record.omitted) {
      const key = omission.path ?? omission.reason;
      const earlier = omitted.get(key)?.lost;
      const lost = omission.lost === "maybe" && !addsFile ? undefined : omission.lost;
      omitted.set(key, { ...omission, lost: lost ?? (earlier === "deleted" ? "changed" : earlier) });
      // Its earlier steps no longer lead to what it holds, and would only stand in the way of a revert.
      if (omission.path !== null) stepsByPath.delete(omission.path);
    }
  }
  const files = [...stepsByPath.keys()].sort().flatMap((path) => {
    const steps = stepsByPath.get(path)!;
    return steps.length > 0 ? [{ path, status: statusOf(steps), steps, duringCommand: duringCommand.has(path) }] : [];
  });
  return { files, omitted: fewOmissions([...omitted.values()]).map((it) => withLoss(it, files)), note };
}
