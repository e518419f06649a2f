import { delimiter, isAbsolute, join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import { realEntry, realTarget } from "./inspect.ts";

/**
 * A command gets namespaces of its own and no capabilities, even under root. It stays in the wrapper's process group,
 * so a cancel and the time limit reach it; the wrapper is detached, so there is no terminal to take over. The parent
 * that it dies with is the wrapper, not the server.
 */
export const ISOLATION = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent"];
const SYSTEM = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"];

export interface Bubblewrap {
  bwrap: string;
  bash: string;
  /** Whether `env` can give a signal its default action back, as GNU's can. */
  resetsSignals: boolean;
}

export const RESET_TERM = ["/usr/bin/env", "--default-signal=TERM"];

const NEEDS_NAMESPACES = "It needs user namespaces, which a container's or AppArmor's settings may forbid. " +
  "On Ubuntu 24.04, allow them for bubblewrap alone, and restart Holdpoint: sudo apt install apparmor-profiles && " +
  "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && " +
  "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict (no reboot is needed)";

/** Gives a real path. npx puts the current project's programs on PATH, and an agent can write those. */
function findProgram(name: string, path = ""): string | undefined {
  const folders = path.split(delimiter).filter((folder) => isAbsolute(folder) && !folder.includes("node_modules"));
  return folders.flatMap((folder) => realTarget(join(folder, name)) ?? []).find((file) => realEntry(file)?.isFile);
}

/** What bubblewrap says if it cannot run `argv`; null if it can. */
function failureOf(bwrap: string, argv: string[]): string | null {
  try {
    const args = [...ISOLATION, ...SYSTEM, "--", ...argv];
    // After `sudo -u`, the current folder may be one that this user cannot enter.
    const { success, stderr } = new Deno.Command(bwrap, { args, cwd: "/", clearEnv: true, stdin: "null" }).outputSync();
    return success ? null : new TextDecoder().decode(stderr);
  } catch (error) {
    return messageOf(error);
  }
}

/** Bubblewrap, once it has been seen to work here; or why there is no sandbox, and how to get one. */
export function findSandbox({ config, env }: Settings): Bubblewrap | { reason: string } {
  if (config.sandbox === "off") return { reason: 'sandbox = "off" in config.toml' };
  if (Deno.build.os !== "linux") return { reason: "the sandbox needs Linux. Use a Linux container or virtual machine" };
  const bwrap = findProgram("bwrap", env.PATH);
  if (!bwrap) return { reason: "bubblewrap (bwrap) is not on PATH. Install it, as with apt install bubblewrap" };
  const bash = findProgram("bash", `/bin${delimiter}${env.PATH}`);
  if (!bash) return { reason: "the sandbox needs bash. Install it" };
  const nothing = ["/bin/sh", "-c", ":"];
  if (failureOf(bwrap, [...RESET_TERM, ...nothing]) === null) return { bwrap, bash, resetsSignals: true };
  const failure = failureOf(bwrap, nothing);
  if (failure === null) return { bwrap, bash, resetsSignals: false };
  return { reason: `bubblewrap does not work here (${oneLine(failure, 300)}). ${NEEDS_NAMESPACES}` };
}
