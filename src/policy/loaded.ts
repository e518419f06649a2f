import { hasConditions, policyOf } from "../config/policy.ts";
import type { LoadedPolicy, Policy } from "../contract/mod.ts";
import { timestamp } from "../support/clock.ts";
import { jsonHash } from "../support/ids.ts";

/** A policy, with what is asked of it at each call. It is never modified: a reload makes another. */
export interface PolicyInForce extends LoadedPolicy {
  hasConditions: boolean;
  /** Whether it has any rule or entry. Without one, a command line need not be read. */
  hasRules: boolean;
}

/** Has the policy of this process. Read `current` anew for each judgement. */
export interface PolicyHolder {
  current: PolicyInForce;
}

export function loadedPolicy(given: Policy, now: number): PolicyInForce {
  const policy = policyOf(given);
  const hasRules = [policy.approvals, ...Object.values(policy.rules)].some(({ length }) => length > 0);
  return {
    hash: jsonHash(policy),
    loaded_at: timestamp(now),
    ...policy,
    hasConditions: hasConditions(policy),
    hasRules,
  };
}

export function policyView(policy: PolicyInForce): LoadedPolicy {
  return { hash: policy.hash, loaded_at: policy.loaded_at, ...policyOf(policy) };
}
