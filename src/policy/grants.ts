import type { Coverage, Offer } from "../store/rows.ts";

export function sameCoverage(a: Coverage, b: Coverage): boolean {
  const keys = Object.keys({ ...a, ...b }) as (keyof Coverage)[];
  return keys.every((key) => a[key] === b[key]);
}

export function siteOffer(site: string): Offer {
  return { description: `Let commands connect to ${site}`, covers: { kind: "site", site } };
}

export function folderOffer(path: string, writable: boolean): Offer {
  return { description: `${writable ? "Read and write" : "Read"} ${path}`, covers: { kind: "folder", path, writable } };
}

/** The sites that a session's commands may reach. */
export function grantedSites(grants: Coverage[]): string[] {
  return grants.flatMap((grant) => grant.kind === "site" ? [grant.site] : []);
}
