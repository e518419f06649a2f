import type { Principal } from "../../policy/access.ts";
import { sha256 } from "../../support/ids.ts";

/** Whoever claims a call or reports on one. */
export interface Worker {
  caller: Principal;
  claimant: string;
}

/** A claimant belongs to its token, so two services that choose the same one never get each other's calls. */
export function claimantOf({ caller, claimant }: Worker): string {
  return sha256(JSON.stringify([caller.id, claimant]));
}
