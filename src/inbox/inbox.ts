import type { Redactor } from "../config/secrets.ts";
import type { Answer, LoadedPolicy } from "../contract/mod.ts";
import type { Change, SessionChanges } from "../store/change.ts";
import type { OriginKind, RequestRow, RequiredApprovers, StoredRequest } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import type { Verdict } from "./verdict.ts";

/** Tells an origin how its request was closed, in the commit that closes it. */
export type DeliverAnswer = (change: Change, closed: StoredRequest) => Promise<void> | void;

/** Whoever opened a request, and waits for its answer. */
export interface Origin {
  /**
   * Called before the commit, with an answer that fits the request's kind and is not a denial. It may look at the
   * machine, and throws a 422 if it cannot act on the answer. Its result is called only if this answer wins.
   */
  accept(request: RequestRow, answer: Answer): Promise<DeliverAnswer>;
  /** Called when the request is denied, expires or is withdrawn. */
  refuse: DeliverAnswer;
}

/** What a request asks, and for whom. */
export type Asked =
  & Pick<RequestRow, "origin" | "kind" | "session_id" | "tool" | "arguments" | "detail">
  & Pick<RequestRow, "metadata" | "requested_by" | "on_behalf_of" | "redactions">
  & Partial<Pick<RequestRow, "gateway">>
  & { routing: RequiredApprovers | null };

/** Gives the verdict of the policy that is in force when it is called. Null if that has nothing to say. */
export type Judge = () => Verdict | null;

/** A person's answer, with what was taken out of its arguments. */
export type Edit = Pick<RequestRow, "redactions"> & { answer: Answer };

/** What answering and expiring requests needs. */
export interface Inbox {
  store: Store;
  changes: SessionChanges;
  redactor: Redactor;
  origins: Record<OriginKind, Origin>;
  policy: { readonly current: LoadedPolicy };
  /** Does the slow part of judging a request, or the request as `edit` changes it. The rest can be done in a commit. */
  examine(asked: Asked, edit?: Edit): Promise<Judge>;
}
