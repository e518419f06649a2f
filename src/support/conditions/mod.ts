/** The `when` of a rule, in CEL. The library takes 50 ms to load, so only a policy that has a condition loads it. */
import type { Allowance } from "./allowance.ts";
import type { ConditionResult, Variables } from "./evaluate.ts";

export type { ConditionResult };

let library: typeof import("./evaluate.ts") | undefined;

/** Call before `evaluateCondition`, which cannot wait. */
export async function loadConditions(): Promise<void> {
  library ??= await import("./evaluate.ts");
}

/** What is wrong with a condition and what to write instead, or null. */
export async function conditionError(source: string): Promise<string | null> {
  await loadConditions();
  return library!.conditionError(source);
}

export function evaluateCondition(source: string, variables: Variables, allowance: Allowance): ConditionResult {
  return library?.evaluate(source, variables, allowance) ?? { doubt: "the rules changed while it was being judged" };
}
