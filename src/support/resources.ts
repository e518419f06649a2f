import { statfsSync } from "node:fs";
import { messageOf } from "./log.ts";

/** Deno gives these errors no class of their own. The numbers are those of ENOMEM, ENFILE, EMFILE and ENOSPC. */
const SHORTAGE = /\(os error (12|23|24|28)\)|\b(ENOMEM|ENFILE|EMFILE|ENOSPC)\b/;

/** Whether the system is out of descriptors, memory or disk, so that the same operation may work a moment later. */
export function isShortage(error: unknown): boolean {
  return SHORTAGE.test(messageOf(error));
}

/** The room that is left on the disk that holds `path`. A file system that reports no size counts as endless. */
export function freeBytes(path: string): number {
  const { blocks, bavail, bsize } = statfsSync(path);
  return blocks === 0 ? Infinity : bavail * bsize;
}
