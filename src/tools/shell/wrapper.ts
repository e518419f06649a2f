import { LIMITS } from "../../contract/mod.ts";
import { type Child, spawnDetached } from "./spawn.ts";

export const GRACE_SECONDS = 2;

/**
 * Runs a command so that it needs no server: at most once, within its limits, with its output and exit status left
 * in the spool folder. The wrapper leads a process group of its own, and ends by killing what is left of it.
 *
 * - `set -C` makes creating `claim` atomic. Whoever creates it decides whether the command runs.
 * - The watchdog and `cat` ignore TERM, so the status and the last output of a stopped command are still recorded.
 * - The watchdog writes with `true`, not `:`, whose failure on a full disk would end it before it had stopped anything.
 * - Output goes through a pipe, so that the size limit binds `cat` and not the files that the command writes.
 * - `sleep` and `cat` are the system's own, whatever the command's PATH has first, and need load no locale.
 */
const WRAPPER = `
spool=$1 seconds=$2; shift 2
set -C; echo $$ >"$spool/claim" || exit; set +C
trap '' TERM
{
  export LC_ALL=C PATH=/usr/bin:/bin:$PATH; sleep "$seconds"
  [ -s "$spool/status" ] || true >"$spool/timeout"
  kill -TERM 0; sleep ${GRACE_SECONDS}
  [ -s "$spool/status" ] || echo 137 >"$spool/status"
  kill -KILL 0
} &
{ trap : TERM; (exec "$@" 2>&1); echo $? >"$spool/status"; } |
  { export LC_ALL=C PATH=/usr/bin:/bin:$PATH; ulimit -c 0; ulimit -f ${
  LIMITS.commandOutputBytes / 512
}; exec cat >"$spool/output"; }
kill -KILL 0
`;

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  seconds: number;
}

/** Starts the wrapper, detached. */
export function spawnWrapper(spool: string, { argv, cwd, env, seconds }: Launch): Promise<Child> {
  return spawnDetached(["/bin/sh", "-c", WRAPPER, "holdpoint-command", spool, String(seconds), ...argv], cwd, env);
}
