import { LIMITS } from "../../contract/mod.ts";
import { NICENESS } from "../priority.ts";
import { type Child, spawner } from "./spawn.ts";

export const GRACE_SECONDS = 2;

/** The unit of `ulimit -f`. */
const BLOCK_BYTES = 512;

/**
 * Puts the command behind the server in the queue for processors. A command that ends within a tenth of a second is
 * spared the cost of this.
 *
 * Where Linux shares processors by session, a process's niceness counts only within its session, so the autogroup's is
 * set too. Without root, the whole machine may set ten of those a second, so a refusal is tried again for about a minute,
 * at a pace that differs between commands.
 */
const LOWER_PRIORITY = `sleep 0.1
  {
    renice ${NICENESS} -g $$
    tries=300
    while [ $((tries -= 1)) -gt 0 ] && [ -w /proc/$$/autogroup ] && ! echo ${NICENESS} >/proc/$$/autogroup; do
      sleep 0.$((10 + $$ % 23))
    done
  } &`;

/** The parts in which the wrappers of foreground and background commands differ. Each is shell. */
interface Parts {
  /** Returns when the command's time is up. */
  wait: string;
  /** Runs between the command's exit and the writing of its status. */
  afterExit: string;
  /** Stores the output, which is its standard input. */
  store: string;
}

/**
 * Runs a command so that it needs no server: at most once, within its limits, with its output and exit status left
 * in the spool folder. The wrapper leads a process group of its own, and ends by killing what is left of it.
 *
 * - `set -C` makes creating `claim` atomic. Whoever creates it decides whether the command runs.
 * - The watchdog and the reader of the output ignore TERM, so the status and the last output of a stopped command are
 *   still recorded.
 * - The wrapper's own processes hold /dev/zero as descriptor 9, which tells them from those of the command.
 * - Markers are made with `true`, not `:`, whose failure on a full disk would end the shell.
 * - Files are appended to, since truncating one would free the room that is reserved for it. A status that finds no
 *   room even so is written again until it does.
 * - `sleep` and the like are the system's own, whatever the command's PATH has first, and need load no locale.
 */
function wrapper({ wait, afterExit, store }: Parts): string {
  return `
spool=$1 seconds=$2 blocks=$3 prelude=$4; shift 4
set -C; echo $$ >"$spool/claim" || exit; set +C
trap '' TERM; exec 9</dev/zero
system_programs() { export LC_ALL=C PATH=/usr/bin:/bin:$PATH; }
{
  system_programs; ${LOWER_PRIORITY}
  ${wait}
  [ -s "$spool/status" ] || true >"$spool/timeout"
  kill -TERM 0; sleep ${GRACE_SECONDS}
  [ -s "$spool/status" ] || echo 137 >>"$spool/status"
  kill -KILL 0
} &
{
  trap : TERM; (exec 2>&1 9<&-; eval "$prelude"; exec "$@"); code=$?
  system_programs; ${afterExit}
  until [ -s "$spool/status" ] || [ ! -d "$spool" ] || echo $code >>"$spool/status"; do sleep 0.2; done
} | {
  system_programs; ${store}
}
kill -KILL 0
`;
}

/** Up to this many process ids are quicker to try one by one than /proc is to list. */
const FEW_IDS = 200;

/**
 * What a command leaves running is a member of the group that is not one of the wrapper's own processes. The sandbox,
 * which makes `entered`, looks for itself.
 *
 * - Only processes newer than the wrapper are looked at. The newest id is the last field of `loadavg`.
 * - Groups are read by grep, since the shell reads a byte at a time. It is started only for a process in the wrapper's
 *   autogroup, which is short to read. Linux gives each session its own, or else none to any.
 * - A process that the command has just killed is given a moment to go.
 */
const NOTE_LEFTOVERS = `
  has_leftover() {
    ours= suspects= ids='[0-9]*'
    read -r _ _ _ _ pid <loadavg; read -r ours _ <$$/autogroup
    if [ $pid -gt $$ ] && [ $pid -le $(($$ + ${FEW_IDS})) ]; then
      ids=; while [ $pid -gt $$ ]; do ids="$ids $pid" pid=$((pid - 1)); done
    fi
    for pid in $ids; do
      [ $pid -gt $$ ] && [ -d $pid ] && [ ! $pid/fd/9 -ef /dev/zero ] || continue
      theirs=; read -r theirs _ <$pid/autogroup
      [ "$theirs" != "$ours" ] || suspects="$suspects $pid/stat"
    done
    [ "$suspects" ] && grep -qs ") [^Z] [0-9]* $$ " $suspects
  }
  [ ! -e "$spool/entered" ] && cd /proc && has_leftover && sleep 0.1 && has_leftover && echo >>"$spool/leftovers"`;

/**
 * Output goes through a pipe, so that the size limit binds `cat` and not the files that the command writes. When `cat`
 * has used its allowance or the disk is full, the command goes on and only the end of the rest is kept.
 */
const FOREGROUND = wrapper({
  wait: 'sleep "$seconds"',
  afterExit: NOTE_LEFTOVERS,
  store: `ulimit -c 0; ulimit -f "$blocks"
  cat >>"$spool/output" && exit
  true >"$spool/overflow"
  left=$((${LIMITS.commandOutputBytes} - $(wc -c <"$spool/output")))
  head -c $left | tail -c ${LIMITS.assuredOutputBytes} >>"$spool/tail"
  [ $(head -c 1 | wc -c) -eq 0 ] || true >"$spool/closed"`,
});

/**
 * No server follows a background process, so its watchdog also ends it once it has exited, is marked `stopped`, or has
 * lost its folder. Output goes to files named `log.OFFSET`, of which the newest two are kept. `dd` writes each piece
 * as it comes, and ends after some so that the size can be checked. What a full disk refuses is dropped.
 */
const BACKGROUND = wrapper({
  wait: `
  while [ $seconds -gt 0 ] && [ ! -e "$spool/stopped" ]; do
    [ -d "$spool" ] && [ ! -s "$spool/status" ] || { sleep 1; kill -KILL 0; }
    sleep 1; seconds=$((seconds - 1))
  done`,
  afterExit: ":",
  store: `offset=0 older=none size=0
  while [ -d "$spool" ]; do
    if dd bs=8192 count=${LIMITS.processLogBytes / 4 / 8192} >>"$spool/log.$offset"; then
      before=$size size=$(($(wc -c <"$spool/log.$offset")))
      [ $size -gt $before ] || exit
    else
      [ $(dd bs=8192 count=1 | wc -c) -gt 0 ] || exit
    fi
    [ $size -ge ${LIMITS.processLogBytes / 4} ] || continue
    rm -f "$spool/log.$older"; older=$offset offset=$((offset + size)) size=0
  done`,
});

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  seconds: number;
  background?: boolean;
  /** Shell that runs in the command's process just before `argv`. It has the run's folder as `$spool`. */
  prelude?: string;
}

/** Starts the wrapper, detached. Of a foreground command's output it writes `outputBytes`, and the end of the rest. */
export function spawnWrapper(spool: string, launch: Launch, outputBytes = 0): Promise<Child> {
  const { argv, cwd, env, seconds, background, prelude = "" } = launch;
  const settings = [spool, String(seconds), String(Math.floor(outputBytes / BLOCK_BYTES)), prelude];
  const script = background ? BACKGROUND : FOREGROUND;
  return spawner().spawn(["/bin/sh", "-c", script, "holdpoint-command", ...settings, ...argv], cwd, env);
}
