import { homedir } from "node:os";
import { join } from "node:path";
import { toolsFolder } from "../../config/home.ts";
import { isWithin } from "../../policy/confinement.ts";
import { grantedFolders } from "../../policy/folders.ts";
import { credentialPaths } from "../../policy/protected.ts";
import type { Scope } from "../../policy/scope.ts";
import { isInside } from "../../support/files.ts";
import { realPathOrSame, realProgramPaths } from "../real-paths.ts";
import { realEntry, realTarget, smallText } from "./inspect.ts";
import type { Mount } from "./mounts.ts";
import type { Unguarded } from "./planted.ts";
import { guardRepositories } from "./repositories.ts";

/** Where other programs keep their sockets and temporary files. */
const TEMPORARY = ["/tmp", "/var/tmp", "/run", "/var/run"];

function folders(paths: string[], view: Mount["view"]): Mount[] {
  return paths.filter((path) => realEntry(path)?.isDirectory).map((path) => ({ path, view }));
}

function hidden(path: string): Mount[] {
  const info = realEntry(path);
  return info ? [{ path, view: info.isDirectory ? "hiddenFolder" : "hiddenFile" }] : [];
}

/** npm keeps its registry and its tokens in one file. Commands get the one without the others. */
function npmSettings(runFolder: string): Mount[] {
  const path = realTarget(join(homedir(), ".npmrc"));
  if (!path) return [];
  const secret = /^\s*[#;]|^[^=]*(auth|password|token|key|otp)|:\/\/[^/\s]*@/i;
  const standIn = join(runFolder, "npmrc");
  Deno.writeTextFileSync(standIn, smallText(path).split("\n").filter((line) => !secret.test(line)).join("\n"));
  return [{ path, view: "hiddenFile", standIn }];
}

/** Keeps commands from changing what the server runs, whether it lies in a writable folder or around one. */
function programMounts(roots: string[], bwrap: string): Mount[] {
  const parts = [...realProgramPaths(), bwrap];
  const overlap = roots.flatMap((root) =>
    parts.flatMap((part) => isInside(part, root) ? part : isInside(root, part) ? root : [])
  );
  return overlap.filter(realEntry).map((path) => ({ path, view: "guarded", anchored: true }));
}

/** What a command of this session sees of the machine, as things are now. `sockets` are other programs'. */
export async function viewOf(
  scope: Scope,
  stateFolder: string,
  runFolder: string,
  bwrap: string,
  sockets: string[],
): Promise<{ mounts: Mount[]; unguarded: Unguarded }> {
  const { scratch, output } = scope.folders;
  const granted = grantedFolders(scope).filter(({ path }) => !scope.confinedTo || isWithin(path, scope.confinedTo))
    .flatMap(({ path, writable }) => folders([path], writable ? "writable" : "readable"));
  const roots = granted.filter(({ view }) => view === "writable").map(({ path }) => path);
  const inRoots = (path: string): boolean => roots.some((root) => isInside(path, root));
  const credentials = credentialPaths(homedir()).flatMap((path) => realTarget(path) ?? []);
  const home = realPathOrSame(stateFolder);
  const repositories = await guardRepositories(roots, scope.closedPaths, scope.confinedTo);
  const mounts: Mount[] = [
    { path: "/dev", view: "devices" },
    { path: "/proc", view: "processes" },
    { path: "/sys", view: "guarded" },
    ...folders(TEMPORARY, "temporary"),
    ...scope.confinedTo ? [] : npmSettings(runFolder),
    ...[...scope.closedPaths, ...credentials, ...sockets.filter((path) => !inRoots(path))].flatMap(hidden),
    // Even a state folder that does not exist yet, or a command could write the config of the next run.
    ...inRoots(home) ? [{ path: home, view: "hiddenFolder" as const }] : [],
    ...granted,
    ...folders([scratch], "writable"),
    ...folders([output, realPathOrSame(toolsFolder(stateFolder))], "readable"),
    // On NixOS, every program is found through this link.
    ...realTarget("/run/current-system") ? [{ path: "/run/current-system", view: "readable" as const }] : [],
    ...repositories.mounts,
    ...programMounts(roots, bwrap),
  ];
  return { mounts, unguarded: repositories.unguarded };
}
