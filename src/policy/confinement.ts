/** What keeps a member's session from acting as the server. Pure. */
import { isInside } from "../support/files.ts";
import type { Intent } from "./intent.ts";
import type { Scope } from "./scope.ts";

/** All that a member's commands see of the machine besides their own folders: its programs and their settings. */
export const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/sys"];

type ServerPaths = Pick<Scope, "closedPaths" | "credentialPaths" | "programPaths">;

/** Why no person can have `folder`, which is a real path; or null. */
export function whyNotPersonal(folder: string, server: ServerPaths): string | null {
  const overlaps = (path: string): boolean => isInside(folder, path) || isInside(path, folder);
  const system = [...SYSTEM_FOLDERS, "/proc", "/dev"].find(overlaps);
  if (system) return `${folder} overlaps ${system}, which is the system's, and which every member can read`;
  const own = [...server.closedPaths, ...server.programPaths, ...server.credentialPaths].find(overlaps);
  return own ? `${folder} overlaps ${own}, where the server keeps its state, its code or its credentials` : null;
}

export function isWithin(path: string, folders: string[]): boolean {
  return folders.some((folder) => isInside(path, folder));
}

export function outsideFolders(path: string, folders: string[]): string {
  const have = folders.length > 0 ? `which are ${folders.join(", ")}` : "and they have none";
  return `${path} is outside the member's folders, ${have}`;
}

/** Whether a grant of `site` would open a port of the server's machine or network. */
export function isPrivateSite(site: string, privateSites: string[]): boolean {
  return /(^|\.)localhost:\d+$/.test(site) || privateSites.includes(site);
}

/**
 * The built-in tools that a member's session lacks. The first acts with the server's token, and the second changes the
 * programs of everybody's commands. The third reads files in a job, where a link that is swapped in would go unnoticed.
 */
export const WITHHELD_TOOLS = ["github_create_issue", "request_tool_install", "search_files"];

/** Why a confined session may not do this, or null. `whyClosed` holds files and folders to its owner's. */
export function whyConfined(intent: Intent, { confinedTo, workspace }: Scope): string | null {
  if (!confinedTo) return null;
  if (intent.effect === "command" && !isWithin(workspace, confinedTo)) return outsideFolders(workspace, confinedTo);
  const detail = intent.effect === "ask" ? intent.ask.detail : null;
  const local = detail && "hosts" in detail && detail.hosts.find(({ host }) => isPrivateSite(host, []));
  return local ? `${local.host} is on the server's machine, which a member's session cannot reach` : null;
}
