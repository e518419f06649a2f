import { dirname } from "node:path";
import { isInside } from "../../support/files.ts";

/** How the sandbox shows a real path. The deepest one that holds a file decides; at one path, the later here. */
const VIEWS = [
  /** Empty, writable, and gone when the command ends. */
  "temporary",
  /** An empty folder, or an empty file, that cannot be written. */
  "hiddenFolder",
  "hiddenFile",
  "writable",
  "readable",
  /** In a writable folder: writable, but not to be moved or replaced. */
  "pinned",
  /** In a writable folder: read-only. */
  "guarded",
  "devices",
  "processes",
] as const;

export interface Mount {
  path: string;
  view: (typeof VIEWS)[number];
  /** For a hidden file: the file to show in its place. */
  standIn?: string;
  /** Whether the folders above it must stay where they are, as they must for all that is hidden. */
  anchored?: boolean;
}

const isWritable = ({ view }: Mount): boolean => view === "writable" || view === "pinned";
const isVisible = (mount: Mount): boolean => isWritable(mount) || mount.view === "readable" || mount.view === "guarded";
const isHidden = ({ view }: Mount): boolean => view === "hiddenFolder" || view === "hiddenFile";

/** Whether `mount` changes anything, given the one that it lies in. A guard must never reveal what is hidden. */
function matters(mount: Mount, around: Mount): boolean {
  if (isHidden(mount)) return isVisible(around);
  if (mount.view === "pinned" || mount.view === "guarded") return isWritable(around);
  if (mount.view === "readable") return !isVisible(around);
  return mount.view !== "writable" || !isWritable(around);
}

function foldersBetween(outer: string, inner: string): string[] {
  const parent = dirname(inner);
  return parent === outer || !isInside(parent, outer) ? [] : [...foldersBetween(outer, parent), parent];
}

/** The mounts to make on a read-only root, in order. Pure. */
export function planMounts(wanted: Mount[]): Mount[] {
  const granted = wanted.filter(({ view }) => view === "writable" || view === "readable").map(({ path }) => path);
  const ordered = wanted.filter((mount) => !(isHidden(mount) && granted.includes(mount.path)))
    .sort((a, b) => a.path.length - b.path.length || VIEWS.indexOf(a.view) - VIEWS.indexOf(b.view));
  const plan: Mount[] = [{ path: "/", view: "readable" }];
  for (const mount of ordered) {
    const around = plan.findLast(({ path }) => isInside(mount.path, path))!;
    if (matters(mount, around)) plan.push(mount);
  }
  // Otherwise a command could rename a folder above it, and then find it in the open or put another in its place.
  const pins = plan.filter((mount) => isHidden(mount) || mount.anchored).flatMap((mount) => {
    const around = plan.findLast(({ path }) => path !== mount.path && isInside(mount.path, path))!;
    return isWritable(around) ? foldersBetween(around.path, mount.path) : [];
  });
  return [...plan, ...[...new Set(pins)].map((path): Mount => ({ path, view: "pinned" }))]
    .sort((a, b) => a.path.length - b.path.length);
}

function flagsOf({ path, view, standIn }: Mount, emptyFile: string): string[] {
  switch (view) {
    case "temporary":
    case "hiddenFolder":
      return ["--tmpfs", path];
    case "hiddenFile":
      return ["--ro-bind", standIn ?? emptyFile, path];
    case "writable":
    case "pinned":
      return ["--bind", path, path];
    case "readable":
    case "guarded":
      return ["--ro-bind", path, path];
    case "devices":
      return ["--dev", path];
    case "processes":
      return ["--proc", path];
  }
}

/** Bubblewrap's arguments for a plan. A hidden folder is sealed last, once what shows through it has its place. */
export function mountFlags(plan: Mount[], emptyFile: string): string[] {
  const sealed = plan.filter(({ view }) => view === "hiddenFolder").flatMap(({ path }) => ["--remount-ro", path]);
  return [...plan.flatMap((mount) => flagsOf(mount, emptyFile)), ...sealed];
}
