import { LIMITS } from "../../contract/limits.ts";

/** What the conditions of one judgement may still cost. A unit is about 50 ns, and nothing depends on a clock. */
export interface Allowance {
  units: number;
}

export function newAllowance(): Allowance {
  return { units: LIMITS.conditionUnits };
}
