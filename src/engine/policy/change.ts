/** Putting a policy in force. */
import { isEmptyPolicy, policyOf } from "../../config/policy.ts";
import type { Actor } from "../../contract/mod.ts";
import type { Inbox } from "../../inbox/inbox.ts";
import { judgeAllAgain } from "../../inbox/judge-again.ts";
import type { PolicyInForce } from "../../policy/loaded.ts";
import { appendAudit } from "../../store/audit.ts";
import { lastPolicyMark, markPolicyApplied, savePolicy } from "../../store/policies.ts";
import type { Engine } from "../engine.ts";

/** It is stored first, so that no decision is made under a policy that the audit log does not have. */
export async function adoptPolicy({ store, policy }: Engine, next: PolicyInForce, actor: Actor): Promise<void> {
  const { hash } = next;
  const last = await store.peek(lastPolicyMark);
  if (last ? last.hash !== hash : !isEmptyPolicy(next)) {
    await store.write(async (db, now) => {
      if (!await savePolicy(db, hash, policyOf(next), now)) return;
      await appendAudit(db, now, [{ type: "policy_changed", actor, arguments: policyOf(next), policy: hash }]);
    }, { topics: () => ["policy"] });
  }
  if (policy.current.hash !== hash) policy.current = next;
  store.policyHash = hash;
}

/** Judges the pending requests again, unless that has been done. If it is cut short, the next start does it. */
export async function applyPolicy({ store, policy }: Engine, inbox: Inbox, isRunning: () => boolean): Promise<void> {
  const { hash } = policy.current;
  const last = await store.peek(lastPolicyMark);
  if (last?.hash !== hash || last.applied) return;
  if (await judgeAllAgain(inbox, () => isRunning() && policy.current.hash === hash)) {
    await store.write((db) => markPolicyApplied(db, hash), { topics: () => [] });
  }
}
