import { LIMITS } from "../contract/mod.ts";
import { unlessMissing } from "../support/files.ts";

/** What Deno raises the limit to on macOS, where nothing cheap tells of it. */
const ASSUMED_DESCRIPTORS = 10_240;

/** How many file descriptors this process may have. Deno has already raised the soft limit to the hard one. */
export function descriptorLimit(): number {
  const limits = unlessMissing(() => Deno.readTextFileSync("/proc/self/limits")) ?? "";
  return Number(/^Max open files\s+(\d+)/m.exec(limits)?.[1] ?? ASSUMED_DESCRIPTORS);
}

export interface Capacity {
  /** Clients' connections. The other descriptors are kept for the database, commands and model calls. */
  connections: number;
  /** Streams and long polls together. The other connections are kept for requests that end at once, such as answers. */
  held: number;
}

export function capacityFor(descriptors: number): Capacity {
  const connections = Math.min(LIMITS.openConnections, Math.floor(descriptors * 0.75));
  return { connections, held: Math.floor(connections * 0.8) };
}
