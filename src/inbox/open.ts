import type { Config } from "../config/schema.ts";
import type { RequestKind } from "../contract/mod.ts";
import { byRule } from "../engine/state/calls.ts";
import { addRequest, type Ask } from "../engine/state/requests.ts";
import { settle } from "../engine/state/turns.ts";
import type { Change } from "../store/change.ts";
import { pendingRequests } from "../store/requests.ts";
import type { CallRow, RequestRow } from "../store/rows.ts";
import { acceptRequest, refuseRequest } from "./close.ts";
import { kindOf } from "./kinds/mod.ts";

/** Puts a request in the inbox. If the session leaves its kind unattended, a rule answers it in the same commit. */
export async function openRequest(change: Change, call: CallRow, ask: Ask, { timeouts }: Config): Promise<void> {
  const request = await addRequest(change, call, ask, timeouts[ask.kind]);
  if (change.session.unattended.includes(ask.kind)) await answerByRule(change, request);
}

/** Changes which kinds a rule answers. It answers those that are already pending too, so that none is left waiting. */
export async function setUnattended(change: Change, kinds: RequestKind[]): Promise<void> {
  change.set({ unattended: [...new Set(kinds)] });
  for (const request of await pendingRequests(change.db, change.session)) {
    if (kinds.includes(request.kind)) await answerByRule(change, request);
  }
  await settle(change);
}

async function answerByRule(change: Change, request: RequestRow): Promise<void> {
  const rule = byRule("unattended");
  const own = kindOf(request).unattended?.(request);
  if (own) await acceptRequest(change, request, rule, own.answer, { outcome: own.outcome });
  else await refuseRequest(change, request, rule, { decision: "deny", reason: "Nobody is there to allow it." });
}
