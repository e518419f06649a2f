import { constants } from "node:os";
import { delimiter, resolve } from "node:path";
import type { Arguments } from "../../../contract/mod.ts";
import { unlessMissing } from "../../../support/files.ts";
import { messageOf } from "../../../support/log.ts";
import { tell } from "../terminal/output.ts";
import { inline } from "../terminal/text.ts";

/** bin/holdpoint sets these for itself, and a command that uses Deno would be misled by them. */
const LAUNCHER_VARIABLES = ["DENO_NO_PACKAGE_JSON", "DENO_NO_UPDATE_CHECK"];

/** The words as a person would type them to a shell. */
export function commandLine(words: string[]): string {
  // A shell takes a first word with `=` for a variable, and the next for the program.
  const isPlain = (word: string, at: number): boolean =>
    /^[\w@%+=:,./-]+$/.test(word) && (at > 0 || !word.includes("="));
  return words.map((word, at) => isPlain(word, at) ? word : `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
}

/** How the file begins, if it is a program. */
function startOfProgram(path: string): string | null {
  try {
    const { isFile, mode } = Deno.statSync(path);
    if (!isFile || !(mode! & 0o111)) return null;
    using file = Deno.openSync(path);
    const start = new Uint8Array(2);
    file.readSync(start);
    return String.fromCharCode(...start);
  } catch {
    return null;
  }
}

/** Where the PATH leads a program's bare name, if that is a script. */
export function findScript(program: string): string | undefined {
  if (program.includes("/")) return undefined;
  const paths = (Deno.env.get("PATH") ?? "").split(delimiter).map((folder) => resolve(folder, program));
  const found = paths.find((path) => startOfProgram(path) !== null);
  return found && startOfProgram(found) === "#!" ? found : undefined;
}

type StopSignal = "SIGINT" | "SIGTERM" | "SIGHUP";

/** Whether it was started under `nohup`. Only Linux says so, and only until there is a listener. */
const ignoresHangUp = /^SigIgn:\s*\w*[13579bdf]$/m.test(
  unlessMissing(() => Deno.readTextFileSync("/proc/self/status")) ?? "",
);

/** Calls `listener` at Ctrl-C, a kill, or the closing of the terminal. */
export function onStopSignal(listener: (signal: StopSignal) => void): void {
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    // Deno dies of a SIGHUP that has no listener, even under nohup.
    Deno.addSignalListener(name, () => (name !== "SIGHUP" || !ignoresHangUp) && listener(name));
  }
}

/** The exit code by which a shell reports a death from `signal`. */
export function exitCodeOf(signal: StopSignal): number {
  return 128 + constants.signals[signal];
}

/**
 * Runs a command with no shell, on this process's own stdin, stdout and stderr. Gives its exit code as a shell would.
 */
export async function runCommand(
  [program, ...args]: string[],
  allowed: Arguments,
  interrupted: AbortSignal,
): Promise<number> {
  if (interrupted.aborted) return exitCodeOf(interrupted.reason);
  const env: Record<string, string> = { ...Deno.env.toObject(), HOLDPOINT_ARGUMENTS: JSON.stringify(allowed) };
  for (const name of LAUNCHER_VARIABLES) delete env[name];
  let child: Deno.ChildProcess;
  try {
    child = new Deno.Command(program!, { args, env, clearEnv: true, stdin: "inherit" }).spawn();
  } catch (error) {
    const isMissing = error instanceof Deno.errors.NotFound;
    tell(
      `holdpoint: ${inline(program!)} ${isMissing ? "was not found" : `cannot be run: ${inline(messageOf(error))}`}`,
    );
    return isMissing ? 127 : 126;
  }

  const passOn = (signal: Deno.Signal): void => {
    try {
      child.kill(signal);
    } catch { /* It has just ended. */ }
  };
  // A terminal sends Ctrl-C to the command too, and many programs take a second one as an order to quit at once.
  const hasTerminal = [Deno.stdin, Deno.stdout, Deno.stderr].some((stream) => stream.isTerminal());
  onStopSignal((name) => (name !== "SIGINT" || !hasTerminal) && passOn(name));
  return (await child.status).code;
}
