import { basename, dirname, join } from "node:path";

/**
 * Where the relays of a session's background processes have their sockets (see relay.js). It lies in the session's
 * spool folder, beside `runFolder`, and only that session's commands are shown it.
 */
export function portsFolder(runFolder: string): string {
  return join(dirname(runFolder), "ports");
}

export function portsSocket(runFolder: string): string {
  return join(portsFolder(runFolder), basename(runFolder));
}
