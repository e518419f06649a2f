import { existsSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { toolsFolder } from "../../config/home.ts";
import { grantedSites } from "../../policy/grants.ts";
import type { Scope } from "../../policy/scope.ts";
import type { CallRun } from "../../store/rows.ts";
import type { Launch } from "../shell/wrapper.ts";
import { sleep } from "../../support/clock.ts";
import { isInside } from "../../support/files.ts";
import { createWithRoom } from "../shell/room.ts";
import { spawner } from "../shell/spawn.ts";
import { realPathOrSame } from "../real-paths.ts";
import { ENTERED, entryFile } from "./entry.ts";
import { hostSockets, realEntry } from "./inspect.ts";
import { jailFor } from "./jail.ts";
import { type Mount, mountFlags, planMounts } from "./mounts.ts";
import { noteUnguarded } from "./planted.ts";
import { portsFolder } from "./ports.ts";
import { type Bubblewrap, ISOLATION, RESET_TERM } from "./probe.ts";
import { OURS, PORTS_INSIDE, type Relay, starter } from "./starter.ts";
import { viewOf } from "./view.ts";

/** After a false start, how long short-lived sockets are given to go, so that the next start does not trip on one. */
const SETTLE_MS = 25;
const PROXY_PORT = 14747;
const RELAY = fileURLToPath(new URL("./relay.js", import.meta.url));
/** Variables that may name the workspace, if only by an empty entry. They hold inside, and not for the wrapper. */
const FINDS_CODE = /^(PATH|LD_\w+|GCONV_PATH)$/;

/**
 * Opens descriptors 3 and 4 for the starter, on the files in which it leaves word. Bubblewrap's end is the command's,
 * so where it can, it sits out the TERM that gives the command time to tidy up.
 */
function preludeFor({ resetsSignals }: Bubblewrap): string {
  return `${resetsSignals ? "trap '' TERM; " : ""}exec 3>>"$spool/${ENTERED}" 4>>"$spool/leftovers"`;
}

/**
 * A descriptor that the server was started with would be a way out. Where spawning does not close them, this step does,
 * and spares only the two that the prelude has opened anew.
 */
export function closeDescriptors(bash: string): string[] {
  const close = 'for fd in /proc/self/fd/*; do fd=${fd##*/}; [ "$fd" -le 4 ] || exec {fd}>&-; done';
  return [bash, "-p", "-c", `${close}; exec "$@"`, "holdpoint-sandbox"];
}

/** Shows a command the ports of the session's background processes, and lets one of those offer its own. */
function sharedPorts({ background }: Launch, runFolder: string): { flags: string[]; sharing: Relay["sharing"] } {
  const folder = portsFolder(runFolder);
  if (background) {
    Deno.mkdirSync(folder, { recursive: true });
    return { flags: ["--bind", folder, PORTS_INSIDE], sharing: { ownName: basename(runFolder) } };
  }
  if (!existsSync(folder)) return { flags: [], sharing: null };
  return { flags: ["--ro-bind", folder, PORTS_INSIDE], sharing: { ownName: null } };
}

/** Sends programs to the proxy, and their caches to a folder that they can write. */
function settingsInside(scratch: string): Record<string, string> {
  const proxy = `http://127.0.0.1:${PROXY_PORT}`;
  const network = { http_proxy: proxy, https_proxy: proxy, all_proxy: proxy, no_proxy: "localhost,127.0.0.1,::1" };
  const cache = join(scratch, ".cache");
  return {
    ...network,
    ...Object.fromEntries(Object.entries(network).map(([name, value]) => [name.toUpperCase(), value])),
    NODE_USE_ENV_PROXY: "1",
    npm_config_proxy: proxy,
    npm_config_https_proxy: proxy,
    npm_config_update_notifier: "false",
    // Otherwise npm takes over a minute to report a site that is blocked.
    npm_config_fetch_retry_mintimeout: "1000",
    npm_config_fetch_retry_maxtimeout: "5000",
    TMPDIR: "/tmp",
    XDG_CACHE_HOME: cache,
    npm_config_cache: join(cache, "npm"),
    DENO_DIR: join(cache, "deno"),
    CARGO_HOME: join(cache, "cargo"),
    GOMODCACHE: join(cache, "go-modules"),
    GRADLE_USER_HOME: join(cache, "gradle"),
    CCACHE_DIR: join(cache, "ccache"),
  };
}

/** The wrapper runs outside, so it must not find a `sleep` or a `cat` that a command has written. */
function outsidePath(path: string, plan: Mount[]): string {
  const isWritable = (folder: string): boolean =>
    plan.some((mount) => mount.view === "writable" && isInside(folder, mount.path));
  const safe = path.split(delimiter).filter((folder) =>
    isAbsolute(folder) && !isWritable(folder) && !isWritable(realPathOrSame(folder))
  );
  return [...safe, "/usr/bin", "/bin"].join(delimiter);
}

/** The same launch, inside bubblewrap. `runFolder` is the run's own, and has the proxy's socket in `net`. */
export async function confine(
  launch: Launch,
  bubblewrap: Bubblewrap,
  scope: Scope & { run: CallRun },
  stateFolder: string,
  runFolder: string,
): Promise<Launch> {
  if (!realEntry(launch.cwd)?.isDirectory) throw new Error(`The workspace ${launch.cwd} is gone, or is now a link.`);
  const emptyFile = join(runFolder, "empty");
  Deno.writeTextFileSync(emptyFile, "");
  for (const file of [entryFile(runFolder), join(runFolder, "leftovers")]) createWithRoom(file, 1);
  const sockets = hostSockets();
  if (scope.run.false_starts) await sleep(scope.run.false_starts * SETTLE_MS);
  const { mounts, unguarded } = await viewOf(scope, stateFolder, runFolder, bubblewrap.bwrap, sockets);
  const ports = sharedPorts(launch, runFolder);
  const jail = scope.confinedTo && jailFor(scope, {
    readable: [bubblewrap.bwrap, Deno.execPath(), RELAY, runFolder, realPathOrSame(toolsFolder(stateFolder))],
    writable: [portsFolder(runFolder)],
  }, emptyFile);
  const plan = planMounts(jail ? mounts.filter(jail.admits) : mounts);
  noteUnguarded(runFolder, unguarded);
  const variables = Object.entries(launch.env);
  const inside = {
    ...settingsInside(scope.folders.scratch),
    ...Object.fromEntries(variables.filter(([name]) => FINDS_CODE.test(name))),
  };
  const localPorts = grantedSites(scope.grants).flatMap((site) => /^localhost:(\d+)$/.exec(site)?.[1] ?? []);
  const relay = { ports: [PROXY_PORT, ...localPorts.map(Number)], sharing: ports.sharing };
  const ours = { deno: Deno.execPath(), "relay.js": RELAY, net: join(runFolder, "net") };
  return {
    ...launch,
    env: {
      ...Object.fromEntries(variables.filter(([name]) => !FINDS_CODE.test(name))),
      PATH: outsidePath(launch.env.PATH ?? "", plan),
    },
    prelude: preludeFor(bubblewrap),
    argv: [
      ...spawner().closesDescriptors ? [] : closeDescriptors(bubblewrap.bash),
      ...jail ? [bubblewrap.bwrap, ...jail.flags, "--"] : [],
      bubblewrap.bwrap,
      ...ISOLATION,
      ...mountFlags(plan, emptyFile),
      ...Object.entries(ours).flatMap(([name, source]) => ["--ro-bind", source, `${OURS}/${name}`]),
      ...ports.flags,
      ...Object.entries(inside).flatMap(([name, value]) => ["--setenv", name, value]),
      ...["--chdir", launch.cwd, "--"],
      ...bubblewrap.resetsSignals ? RESET_TERM : [],
      ...["/bin/sh", "-c", starter(relay), "sh"],
      ...launch.argv,
    ],
  };
}
