export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** Milliseconds, with fractions, that can be compared between processes. */
export function wallClock(): number {
  return performance.timeOrigin + performance.now();
}

export async function repeat<T>(times: number, work: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < times) results.push(await work());
  return results;
}

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Does `work` `total` times, `width` at once. Gives how many were done a second. */
export async function perSecond(total: number, width: number, work: () => Promise<unknown>): Promise<number> {
  let begun = 0;
  const lane = async (): Promise<void> => {
    while (begun++ < total) await work();
  };
  return total * 1000 / await millisecondsOf(() => Promise.all(Array.from({ length: width }, lane)));
}

/** A field of a process's status, or 0 if the process has ended. */
function megabytes(pid: number, field: string): number {
  try {
    return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(Deno.readTextFileSync(`/proc/${pid}/status`))![1]) / 1024;
  } catch {
    return 0;
  }
}

/** What Linux says of a process. */
export class Gauges {
  constructor(private readonly pid: number) {}

  residentMb(): number {
    return megabytes(this.pid, "VmRSS");
  }

  /** The most that it has had resident. */
  peakMb(): number {
    return megabytes(this.pid, "VmHWM");
  }

  /** What its own children have resident, together. */
  childrenMb(): number {
    const children = Deno.readTextFileSync(`/proc/${this.pid}/task/${this.pid}/children`).split(" ").filter(Boolean);
    return children.reduce((sum, child) => sum + megabytes(Number(child), "VmRSS"), 0);
  }

  descriptors(): number {
    return [...Deno.readDirSync(`/proc/${this.pid}/fd`)].length;
  }

  /** Processor time of all its threads, and of the children that it has waited for. */
  cpuMs(): { own: number; children: number } {
    const fields = Deno.readTextFileSync(`/proc/${this.pid}/stat`).split(") ")[1]!.split(" ").map(Number);
    return { own: (fields[11]! + fields[12]!) * 10, children: (fields[13]! + fields[14]!) * 10 };
  }
}
