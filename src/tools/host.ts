import type { SessionFolders } from "../policy/scope.ts";

/** The machine that tools run on, and where Holdpoint keeps things there. All paths are real. */
export interface Host {
  /** Differs between machines, and between boots of one. */
  bootId: string;
  /** What no tool may touch: the state folder and the database. */
  closedPaths: string[];
  folders(sessionId: string): SessionFolders;
  removeFolders(sessionId: string): Promise<void>;
}
