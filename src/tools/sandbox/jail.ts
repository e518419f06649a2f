/**
 * A second sandbox, around that of a member's command, in which only the system and the member's own folders exist.
 *
 * The inner one alone would not do. It mounts paths inside the member's folders, and another of their commands could
 * swap one for a link between our look and the mount. The jail mounts only paths that no member can change, so such a
 * link leads nowhere.
 */
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { isWithin, SYSTEM_FOLDERS } from "../../policy/confinement.ts";
import type { Scope } from "../../policy/scope.ts";
import { isInside } from "../../support/files.ts";
import { realPathOrSame } from "../real-paths.ts";
import { realEntry, realTarget } from "./inspect.ts";
import type { Mount } from "./mounts.ts";

export interface Jail {
  /** Bubblewrap's arguments. */
  flags: string[];
  /** Whether the inner sandbox can make this mount: its path must exist in the jail. */
  admits(mount: Mount): boolean;
}

/** The inner sandbox needs these to mount its own on. */
const MOUNT_POINTS = ["/tmp", "/var/tmp", "/run"];
const READABLE_BY_OTHERS = 0o004;

/** What is private near the top of /etc. A server that runs as root owns it, so its mode would not keep a command out. */
function privateSettings(): string[] {
  const isPrivate = (path: string): boolean => !((realEntry(path)?.mode ?? READABLE_BY_OTHERS) & READABLE_BY_OTHERS);
  const pathsIn = (folder: string): string[] => [...Deno.readDirSync(folder)].map(({ name }) => join(folder, name));
  const top = pathsIn("/etc");
  const openFolders = top.filter((path) => realEntry(path)?.isDirectory && !isPrivate(path));
  return [...top, ...openFolders.flatMap(pathsIn)].filter(isPrivate);
}

/** What is the server's own, although it lies in a folder of the system. */
function hiddenInSystem({ closedPaths, credentialPaths }: Scope): string[] {
  const paths = [realPathOrSame(homedir()), ...closedPaths, ...credentialPaths, ...privateSettings()]
    .filter((path) => isWithin(dirname(path), SYSTEM_FOLDERS) && realEntry(path));
  return [...new Set(paths)].filter((path) => !isWithin(dirname(path), paths));
}

/** `needed` are the paths that the inner sandbox is built from. */
export function jailFor(scope: Scope, needed: { readable: string[]; writable: string[] }, emptyFile: string): Jail {
  const system = [...SYSTEM_FOLDERS, "/run/current-system"].filter(realTarget);
  const hidden = hiddenInSystem(scope);
  const folders = scope.confinedTo!.filter((folder, _, all) => !isWithin(dirname(folder), all));
  const readable = [...needed.readable, scope.folders.output].filter(realTarget);
  const writable = [...folders, ...needed.writable, scope.folders.scratch].filter(realEntry);
  const shown = [...readable, ...writable];
  return {
    flags: [
      "--die-with-parent",
      ...["--dev", "/dev", "--bind", "/proc", "/proc"],
      ...MOUNT_POINTS.flatMap((path) => ["--dir", path]),
      ...system.flatMap((path) => realEntry(path) ? ["--ro-bind", path, path] : ["--symlink", realTarget(path)!, path]),
      ...hidden.flatMap((path) => realEntry(path)?.isDirectory ? ["--tmpfs", path] : ["--ro-bind", emptyFile, path]),
      ...readable.flatMap((path) => ["--ro-bind", path, path]),
      ...writable.flatMap((path) => ["--bind", path, path]),
    ],
    admits: ({ path }) =>
      ["/dev", "/proc", ...MOUNT_POINTS].includes(path) ||
      shown.some((it) => isInside(path, it) || isInside(it, path)) ||
      (isWithin(path, system) && !isWithin(path, hidden)),
  };
}
