import { constants } from "node:os";
import { messageOf } from "../../../support/log.ts";
import { tell } from "../terminal/output.ts";
import { inline } from "../terminal/text.ts";

/** bin/holdpoint sets these for itself, and a command that uses Deno would be misled by them. */
const LAUNCHER_VARIABLES = ["DENO_NO_PACKAGE_JSON", "DENO_NO_UPDATE_CHECK"];

/** The words as a person would type them to a shell. */
export function commandLine(words: string[]): string {
  return words.map((word) => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
}

/** The exit code by which a shell reports a death from `signal`. */
export function exitCodeOf(signal: "SIGINT" | "SIGTERM"): number {
  return 128 + constants.signals[signal];
}

/** Runs a command with no shell, on this process's own stdin, stdout and stderr. Gives its exit code as a shell would. */
export async function runCommand([program, ...args]: string[], interrupted: AbortSignal): Promise<number> {
  if (interrupted.aborted) return exitCodeOf(interrupted.reason);
  const env = Deno.env.toObject();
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
  Deno.addSignalListener("SIGTERM", () => passOn("SIGTERM"));
  // A terminal sends Ctrl-C to the command too, and many programs take a second one as an order to quit at once.
  const hasTerminal = [Deno.stdin, Deno.stdout, Deno.stderr].some((stream) => stream.isTerminal());
  if (!hasTerminal) Deno.addSignalListener("SIGINT", () => passOn("SIGINT"));
  return (await child.status).code;
}
