import type { ApprovalMode, Arguments, CallerOrigin, Policy, Rules } from "../contract/mod.ts";
import type { Coverage } from "../store/rows.ts";

/** A session's own folders, inside the state folder. They may not exist yet. */
export interface SessionFolders {
  scratch: string;
  /** Outputs too long for the model. */
  output: string;
  /** The traces of running commands. Closed to tools. */
  spool: string;
}

/** Who brings an act, as a condition sees them. */
export interface Caller {
  origin: CallerOrigin;
  /** The token's name. */
  token: string | null;
  person: string | null;
  groups?: string[];
  on_behalf_of: string | null;
}

/** All that a verdict may depend on besides the act. It is plain data. */
export interface Situation {
  policy: Policy;
  caller: Caller;
  metadata: Arguments;
  now: number;
  /** The folder that relative patterns count from. Empty if there is none. */
  workspace: string;
  /** Set if the asker has named approvers of its own, so that no rule lets its call through. */
  askedQuorum?: number;
}

/** The situation of one session, with what it may reach, as of one commit. Every link in its paths is resolved. */
export interface Scope extends Situation {
  sessionId: string;
  mode: ApprovalMode;
  /** Its own, which hold beside the policy's. */
  rules: Rules | null;
  /** Whether either has any, and whether any has a condition. */
  hasRules: boolean;
  hasConditions: boolean;
  grants: Coverage[];
  /** Whether the turn comes from a restored backup, so that what it is about to do may have been done since. */
  restored?: boolean;
  /** The built-in tools that the session keeps; null for all of them. */
  builtInTools?: string[] | null;
  folders: SessionFolders;
  /** For a member's session, its owner's folders, outside which nothing can be granted. Otherwise null. */
  confinedTo: string[] | null;
  /** Set if a product's backend made the session for one of its users. */
  isBackends?: boolean;
  /** What no tool may touch: the state folder and the database. */
  closedPaths: string[];
  /** Where the user's other programs keep their credentials. */
  credentialPaths: string[];
  /** Holdpoint's own code, its libraries and Deno. */
  programPaths: string[];
}
