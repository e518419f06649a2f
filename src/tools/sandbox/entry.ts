import { existsSync, statSync } from "node:fs";
import { join } from "node:path";

export const ENTERED = "entered";

/**
 * The file in a run's folder that tells a sandbox that could not be set up from a command that failed. It is made
 * empty, and the first thing that runs inside writes to it through a descriptor that is closed before the command.
 */
export function entryFile(runFolder: string): string {
  return join(runFolder, ENTERED);
}

/** Whether the run is confined, and its command has provably not begun. After a reboot this proves nothing. */
export function neverEntered(runFolder: string): boolean {
  const file = entryFile(runFolder);
  return existsSync(file) && statSync(file, { throwIfNoEntry: false })?.size === 0;
}
