/** The user of a product that has Holdpoint behind it. They are no person of the team. */
import type { RequestKind } from "../contract/mod.ts";
import type { LogRow } from "../store/rows.ts";

/** Every other kind spends the operator's money, grants something, or may do a second time what has been done. */
const KINDS: RequestKind[] = ["approval", "question", "form"];

/** Whether a session's user may answer such a request. */
export function isForUsers(kind: RequestKind, hasApprovers: boolean): boolean {
  return !hasApprovers && KINDS.includes(kind);
}

/** Whether a product's backend made the session. Its token then stands in the place of an owner. */
export function isBackends({ owner }: Pick<LogRow, "owner">): boolean {
  return owner?.startsWith("tok_") ?? false;
}
