import { isInside } from "../support/files.ts";
import { isWithin, outsideFolders } from "./confinement.ts";
import type { Scope } from "./scope.ts";

export interface Folder {
  path: string;
  writable: boolean;
}

/** The workspace, and the folders that a person has added. */
export function grantedFolders({ workspace, grants }: Pick<Scope, "workspace" | "grants">): Folder[] {
  return [{ path: workspace, writable: true }, ...grants.filter((grant) => grant.kind === "folder")];
}

/** The session's scratch and tool-output folders are open, although they lie in a closed one. */
export function isOwn(path: string, { folders }: Scope): boolean {
  return isInside(path, folders.scratch) || isInside(path, folders.output);
}

/** Why no grant can open `path`, or null. /proc would show the server's own environment and memory. */
export function whyClosed(path: string, scope: Scope): string | null {
  if (isOwn(path, scope)) return null;
  if (scope.confinedTo && !isWithin(path, scope.confinedTo)) return outsideFolders(path, scope.confinedTo);
  if (isInside(path, "/proc")) return `${path} is closed to tools`;
  return scope.closedPaths.some((it) => isInside(path, it)) ? `${path} is Holdpoint's own, and closed to tools` : null;
}

/** Why a file tool may not read or write `path`, or null if it may. */
export function outOfBounds(path: string, writing: boolean, scope: Scope): string | null {
  if (isOwn(path, scope)) return null;
  const holders = grantedFolders(scope).filter((folder) => isInside(path, folder.path));
  const closed = whyClosed(path, scope);
  if (closed) return closed;
  if (holders.length === 0) return `${path} is outside the granted folders; request_directory asks for another`;
  if (!writing || holders.some(({ writable }) => writable)) return null;
  return `${path} is in a folder that was granted read-only`;
}

/** Whether `path` holds credentials that a grant reaches only because it is of some folder above them. */
export function isCredential(path: string, scope: Scope): boolean {
  const place = scope.credentialPaths.find((it) => isInside(path, it));
  if (place === undefined || isOwn(path, scope)) return false;
  return !grantedFolders(scope).some((folder) => isInside(folder.path, place) && isInside(path, folder.path));
}
