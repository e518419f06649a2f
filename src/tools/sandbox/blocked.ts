import { existsSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../../contract/mod.ts";

/** Kept in the session's spool folder, where it outlives the server and no command can forge it. */
function fileIn(spool: string): string {
  return join(spool, "blocked.json");
}

/** When the proxy last turned each site away, oldest first. */
export function readBlocked(spool: string): Map<string, number> {
  try {
    return new Map(existsSync(fileIn(spool)) ? JSON.parse(Deno.readTextFileSync(fileIn(spool))) : []);
  } catch {
    return new Map(); // It is only evidence: a person can decide without it.
  }
}

export function noteBlocked(spool: string, site: string, now: number): void {
  const blocked = readBlocked(spool);
  blocked.delete(site);
  const draft = `${fileIn(spool)}.new`;
  Deno.writeTextFileSync(draft, JSON.stringify([...blocked.set(site, now)].slice(-LIMITS.blockedSites)));
  Deno.renameSync(draft, fileIn(spool));
}
