import { LIMITS } from "../../contract/mod.ts";
import { type Child, spawnDetached } from "./spawn.ts";

export const GRACE_SECONDS = 2;

/** The unit of `ulimit -f`. */
const BLOCK_BYTES = 512;

/**
 * Runs a command so that it needs no server: at most once, within its limits, with its output and exit status left
 * in the spool folder. The wrapper leads a process group of its own, and ends by killing what is left of it.
 *
 * - `set -C` makes creating `claim` atomic. Whoever creates it decides whether the command runs.
 * - The watchdog and `cat` ignore TERM, so the status and the last output of a stopped command are still recorded.
 * - Markers are made with `true`, not `:`, whose failure on a full disk would end the shell.
 * - Files are appended to, since truncating one would free the room that is reserved for it. A status that finds no
 *   room even so is written again until it does.
 * - Output goes through a pipe, so that the size limit binds `cat` and not the files that the command writes.
 * - When `cat` has used its allowance or the disk is full, the command goes on and only the end of the rest is kept.
 * - `sleep` and the like are the system's own, whatever the command's PATH has first, and need load no locale.
 */
const WRAPPER = `
spool=$1 seconds=$2 blocks=$3; shift 3
set -C; echo $$ >"$spool/claim" || exit; set +C
trap '' TERM
system_programs() { export LC_ALL=C PATH=/usr/bin:/bin:$PATH; }
{
  system_programs; sleep "$seconds"
  [ -s "$spool/status" ] || true >"$spool/timeout"
  kill -TERM 0; sleep ${GRACE_SECONDS}
  [ -s "$spool/status" ] || echo 137 >>"$spool/status"
  kill -KILL 0
} &
{
  trap : TERM; (exec "$@" 2>&1); code=$?
  system_programs
  until [ -s "$spool/status" ] || [ ! -d "$spool" ] || echo $code >>"$spool/status"; do sleep 0.2; done
} | {
  system_programs; ulimit -c 0; ulimit -f "$blocks"
  cat >>"$spool/output" && exit
  true >"$spool/overflow"
  left=$((${LIMITS.commandOutputBytes} - $(wc -c <"$spool/output")))
  head -c $left | tail -c ${LIMITS.assuredOutputBytes} >>"$spool/tail"
  [ $(head -c 1 | wc -c) -eq 0 ] || true >"$spool/closed"
}
kill -KILL 0
`;

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  seconds: number;
}

/** Starts the wrapper, detached. It writes at most `outputBytes` of the output, and then the end of the rest. */
export function spawnWrapper(spool: string, { argv, cwd, env, seconds }: Launch, outputBytes: number): Promise<Child> {
  const settings = [spool, String(seconds), String(Math.floor(outputBytes / BLOCK_BYTES))];
  return spawnDetached(["/bin/sh", "-c", WRAPPER, "holdpoint-command", ...settings, ...argv], cwd, env);
}
