import { textOf, writeFiles } from "./files.ts";
import { shell } from "./script.ts";
import type { TestServer } from "./server.ts";
import { until } from "./wait.ts";

/** A command that appends its process id to the file `name`, waits until it is released, and exits with 7. */
export function heldCommand(name: string, more = {}) {
  const wait = `until [ -e ${name}.go ]; do sleep 0.02; done`;
  return shell(`echo begun; echo $$ >> ${name}; ${wait}; echo ended; exit 7`, more);
}

/** Watches and releases the held commands in a server's workspace. */
export function commandsIn(server: TestServer) {
  const runs = (name: string) => textOf(server.workspace, name).split("\n").filter(Boolean).map(Number);
  return {
    /** The process id of each run of the command. */
    runs,
    /** Waits for the first run, and gives its process id. */
    begun: (name: string) => until(`${name} has begun`, () => runs(name)[0]),
    release: (name: string) => writeFiles(server.workspace, { [`${name}.go`]: "" }),
  };
}

export function isAlive(pid: number) {
  try {
    return textOf("/proc", String(pid), "cmdline") !== "";
  } catch {
    return false;
  }
}

export function processGroupOf(pid: number) {
  const [_state, _parent, group] = textOf("/proc", String(pid), "stat").split(") ")[1].split(" ");
  return Number(group);
}
