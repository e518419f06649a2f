import type { BodyFormat, RequestContext, RequestKind } from "../contract/mod.ts";
import type { Offer, RequiredApprovers, StoredRequest } from "../store/rows.ts";

/** What to put before a person. */
export interface Ask {
  kind: RequestKind;
  title: string;
  body?: string | null;
  /** Default: Markdown. */
  bodyFormat?: BodyFormat;
  /** How long a yes can be used; 0 is for ever. Default: as long as the request waits. */
  validSeconds?: number;
  reason: string | null;
  /** A large diff may have been stored beforehand, to keep this commit short. */
  detail: StoredRequest["detail"];
  context?: RequestContext | null;
  offer?: Offer | null;
  /** The people and groups who are to see it, besides the session's owner. */
  addressees?: string[];
  /** Who must allow it. They are its addressees then. */
  required?: RequiredApprovers | null;
  /** The text of the rule or entry that has it asked. */
  rule?: string | null;
}
