import type { SessionFolders } from "../policy/scope.ts";

/** The machine that tools run on, and where Holdpoint keeps things there. All paths are real. */
export interface Host {
  /** Differs between machines, and between boots of one. */
  bootId: string;
  /** What no tool may touch: the state folder and the database. */
  closedPaths: string[];
  /** Names what a server must find again when it starts, such as background processes. It may not exist yet. */
  registryFolder: string;
  folders(sessionId: string): SessionFolders;
  removeFolders(sessionId: string): Promise<void>;
}
