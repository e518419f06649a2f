import { hostname, uptime } from "node:os";
import { isShortage } from "../../support/resources.ts";

const HAS_PROC = Deno.build.os === "linux";

/** Empty if the process has gone. Having no descriptor to look with must not be taken for that. */
function procFile(path: string): string {
  try {
    return Deno.readTextFileSync(`/proc/${path}`);
  } catch (error) {
    if (isShortage(error)) throw error;
    return "";
  }
}

function outputOf(command: string, ...args: string[]): string {
  return new TextDecoder().decode(new Deno.Command(command, { args, stderr: "null" }).outputSync().stdout);
}

/** Differs between machines and between boots, which is when process ids and unsynced files stop meaning anything. */
export function bootId(): string {
  const id = Deno.build.os === "darwin"
    ? outputOf("/usr/sbin/sysctl", "-n", "kern.bootsessionuuid")
    : procFile("sys/kernel/random/boot_id");
  return `${hostname()}/${id.trim() || Math.round((Date.now() / 1000 - uptime()) / 60)}`;
}

/** Whether `pid` is alive and has `mark` in its command line. Ids are reused, so an id alone proves nothing. */
export function isRunning(pid: number, mark: string): boolean {
  const command = HAS_PROC ? procFile(`${pid}/cmdline`) : outputOf("ps", "-ww", "-o", "command=", "-p", String(pid));
  return command.includes(mark);
}

/** The ids of a group's processes, apart from zombies. */
export function membersOf(group: number): number[] {
  if (!HAS_PROC) {
    return outputOf("ps", "-A", "-o", "pid=,pgid=,stat=").split("\n").map((line) => line.trim().split(/\s+/))
      .filter(([, pgid, state]) => pgid === String(group) && !state!.startsWith("Z")).map(([pid]) => Number(pid));
  }
  return [...Deno.readDirSync("/proc")].filter(({ name }) => {
    if (!/^\d+$/.test(name)) return false;
    const [state, , pgid] = procFile(`${name}/stat`).split(") ").at(-1)!.split(" ");
    return pgid === String(group) && state !== "Z";
  }).map(({ name }) => Number(name));
}

/** Whether any process of the group has `mark` in its command line. */
export function groupIsRunning(group: number, mark: string): boolean {
  return membersOf(group).some((pid) => isRunning(pid, mark));
}

export function signalGroup(group: number, signal: "SIGTERM" | "SIGKILL"): void {
  try {
    Deno.kill(-group, signal);
  } catch { /* It has just ended. */ }
}
