import type {
  Actor,
  Answer,
  ApprovalEntry,
  ApprovalMode,
  Arguments,
  Attachment,
  AuditEntry,
  BodyFormat,
  BoundScript,
  Budget,
  CallStatus,
  Decision,
  Detail,
  EventType,
  FormValues,
  GatewayFacts,
  McpServers,
  NewPushSubscription,
  OwnTool,
  Person,
  Policy,
  RequestContext,
  RequestKind,
  RequestOutcome,
  RequestStatus,
  Rules,
  Script,
  Session,
  Spent,
  StopReason,
  TokenScope,
  TurnError,
  TurnStatus,
  Usage,
  Vote,
  WaitingFor,
} from "../contract/mod.ts";
import type { BlobRef } from "./blob-format.ts";

/**
 * Where a ready turn waits to be claimed. A turn begins in "step", and is put in another queue when it finds that kind
 * of slot full. "unrunnable" is for one that needs a key or a workspace that no process has.
 */
export const QUEUES = ["last_try", "suspect", "command", "model", "step", "unrunnable"] as const;
export type Queue = (typeof QUEUES)[number];

/** How often the active turn has been taken from a dead or silent process, since it reached `progress`. */
export interface Takeovers {
  count: number;
  /** Whether it is having its extra try in a small group. */
  suspect: boolean;
  progress: string;
}

/** What a session's model calls have used. */
export interface Spending {
  usage: Usage;
  usd: number;
  /** What had been spent when a person last gave the budget again. */
  renewed: Spent;
}

/**
 * What every change is to. It has the sequence of the events, and all that the inbox knows of whose requests they are.
 */
export interface LogRow {
  /** The API calls it `session_id`. */
  id: string;
  /** Rises with every change, and guards one that was worked out without the lock. */
  version: number;
  last_seq: number;
  log_bytes: number;
  /** How many of its requests are pending. */
  pending: number;
  /** By status and kind, as in "pending approval": the seq of the last event that changed that list of its requests. */
  list_versions: Record<string, number>;
  title: string | null;
  /** Empty for a thread. */
  workspace: string;
  /** The id of the person whose token made it, and their name, which outlasts them. Or the id of a backend's token. */
  owner: string | null;
  owner_name: string | null;
  /** 1 if a member made it, which holds it to its owner's folders and to the sandbox. */
  confined: number;
  /** The ids of the people who have sent it a prompt. */
  prompters: readonly string[];
  /** For a thread of requests from outside, the id of the token that files them. That token can see it. */
  filed_by: string | null;
  /** Of that id and the thread's name. Null for the thread of a request that named none. */
  thread_hash: string | null;
  /**
   * Set while it has turns that were unfinished in a restored backup: the backup's time, and the last such position.
   */
  restored: { from: number; through: number } | null;
  created_at: number;
  updated_at: number;
}

/** A session with its log. */
export type SessionRow = LogRow & SessionColumns;

/** A session runs one turn at a time, so the claim lives here. */
export interface SessionColumns {
  id: string;
  status: Session["status"];
  on_behalf_of: string | null;
  active_turn_id: string | null;
  /**
   * Since when the active turn has had work to do; null while it waits for a person or a timer, or if there is none.
   */
  ready_at: number | null;
  queue: Queue;
  waiting_for: WaitingFor | null;
  takeovers: Takeovers | null;
  /** The process that is running the active turn. */
  claimed_by: string | null;
  /** The process that keeps the active turn's call open while a person is asked, and that should go on with it. */
  held_by: string | null;
  /** Rises with every claim, and fences the writes made under earlier ones. */
  epoch: number;
  lease_until: number | null;
  /** 1 while a cancel waits for a started call to stop. */
  cancelling: number;
  /** Queued turns up to this position are cancelled as each becomes active, in a commit of its own. */
  cancel_through: number | null;
  message_count: number;
  /** How many rows of `pending_messages` it has. */
  pending_messages: number;
  /** How many rows of `grants` it has. */
  grants: number;
  /** How many of its turns have failed or been refused. */
  unanswered_turns: number;
  /** How many turns are queued behind the active one. */
  blocked_turns: number;
  /** The mode that the model takes it to be in. Null until its first turn starts. */
  told_mode: ApprovalMode | null;
  /** Hashes of the names of the deeper AGENTS.md files that the model has been given since the last compaction. */
  told_agents_files: string[] | null;
  /** Finished model calls, failed ones too: the position in a script. */
  model_calls: number;
  /** The reply that is streaming, and the seq before its first delta. */
  draft_id: string | null;
  draft_after: number | null;
  preamble_id: string | null;
  approval_mode: ApprovalMode;
  unattended: RequestKind[];
  /** Its own rules, which hold beside the server's. */
  rules: Rules | null;
  /** The built-in tools that it keeps; null for all of them. */
  builtin_tools: string[] | null;
  model: string | null;
  /** 1 if the session's script takes the place of whatever model it names. */
  scripted: number;
  /** The opening of its first prompt. */
  task: string | null;
  /** The title and the task, as `?q=` searches them. */
  search_text: string | null;
  metadata: Arguments | null;
  budget: Budget | null;
  spending: Spending;
}

/** The model is sent `summary` in place of the messages up to and including `through`. */
export interface Compaction {
  through: number;
  summary: string;
  /** The turn whose prompt the summary ends with, if it was made in the middle of one. */
  turn_id?: string;
}

export interface ScriptPart {
  length: number;
  entries: Script | BlobRef;
}

/** The large, rarely written part of a session. */
export interface SetupRow {
  session_id: string;
  instructions: string | null;
  mcp_servers: McpServers;
  tools?: OwnTool[] | null;
  compaction: Compaction | null;
  script: ScriptPart[] | null;
}

export interface TurnRow {
  id: string;
  session_id: string;
  position: number;
  status: TurnStatus;
  steps: number;
  /** Failures in a row of the current model call. */
  attempt: number;
  /** The position of the turn's latest reply, whose calls are the current ones. */
  reply_position: number | null;
  /** Steering messages that the model has not been sent. */
  unread_steering: number;
  /** The request for more budget that it waits on; null unless one is pending. */
  request_id: string | null;
  prompted_by: Actor | null;
  /** For the requests that the calls of its latest reply open. */
  context: RequestContext | null;
  output_schema: Arguments | null;
  output: unknown;
  /** How often the model has been told that its output is missing or wrong. */
  corrections: number;
  calls_succeeded: number;
  calls_failed: number;
  calls_denied: number;
  stop_reason: StopReason | null;
  stop_message: string | null;
  usage: Usage;
  error: TurnError | null;
  created_at: number;
  ended_at: number | null;
  /** When a person put back the files that it changed. */
  reverted_at: number | null;
  image_types: string[];
  prompt: string;
  reply: string | null;
}

export interface ImageRow {
  session_id: string;
  turn_id: string;
  position: number;
  /** For an image that a tool gave, the notice that shows it to the model. Null for one of the turn's prompt. */
  message_id: string | null;
  media_type: string;
  data: string;
}

/** Signatures and the like, kept as the provider sent them. */
export type ProviderData = Record<string, Record<string, unknown>>;

export type Part =
  | { type: "text" | "reasoning"; text: string; provider_data?: ProviderData }
  // `provider_id` is the id that the model gave the call, where that is not ours.
  | { type: "call"; id: string; provider_id?: string; provider_data?: ProviderData }
  | { type: "extra"; provider_data: ProviderData }
  | { type: "image"; media_type: string };

/** "unread_steering" was left over when its turn ended. A "notice" is Holdpoint's own. */
export type MessageSource = "steering" | "unread_steering" | "notice";

/** Text that is yet to join the history. */
export interface PendingMessageRow {
  session_id: string;
  position: number;
  id: string;
  source: "steering" | "notice";
  /** The token that sent steering. */
  token_id: string | null;
  text: string;
}

export interface MessageRow {
  session_id: string;
  position: number;
  id: string;
  turn_id: string;
  role: "user" | "assistant";
  /** Null for a prompt and for a reply. */
  source: MessageSource | null;
  model: string | null;
  usage: Usage | null;
  created_at: number;
  parts: Part[];
}

/** A file, and its hashes before and after a call. A hash is null where there is no file. */
export interface FileBinding {
  path: string;
  before: string | null;
  after: string | null;
}

/** What consent to a call is bound to, besides the arguments in its row. */
export interface Binding extends Partial<FileBinding> {
  /** Where the call acts: a real path, a URL or a service. */
  target?: string;
  /** For a command that somebody was shown: the scripts that it names, and whether it was said to have no sandbox. */
  scripts?: BoundScript[];
  unconfined?: true;
  /**
   * Set while the yes that allowed it is unused: "limited" if its request says when it lapses, "void" if it has ended.
   */
  yes?: "limited" | "void";
}

/**
 * Why a started call needs no process. It is on offer to workers, or one has it under a lease, or that lease has run
 * out and a person is asked. Or else it has asked a person for input, or has the answer and is yet to go on.
 */
export type Parked = "offered" | "claimed" | "lapsed" | "asking" | "answered";

/** How a form was closed, in the words of MCP: filled in, denied, or left to expire. */
export type FormAnswer = { action: "accept"; content?: FormValues } | { action: "decline" | "cancel" };

/** One attempt to run a call: where its traces are, and on which boot of which machine. */
export interface CallRun {
  id: string;
  boot: string;
  started_at: number;
  /** How many attempts just before this one provably took no effect. */
  false_starts?: number;
  /** Set if the result of an earlier attempt was lost. */
  after_loss?: true;
  parked?: Parked;
  /** While it is parked for input: the tool's own state, and then the answer. */
  input?: { state: unknown; answer?: FormAnswer };
}

/** A call and its result are one row, so a call without a result cannot reach the model. */
export interface CallRow extends Partial<GatewayColumns> {
  session_id: string;
  id: string;
  /** Where a model's reply has it. These are empty and 0 for a call that no turn made. */
  turn_id: string;
  message_position: number;
  position: number;
  status: CallStatus;
  /** The request that it waits on; null unless one is pending. */
  request_id: string | null;
  /** Bytes of output already in the event log. */
  streamed: number;
  name: string;
  binding: Binding | null;
  run: CallRun | null;
  decisions: Decision[];
  arguments: Arguments;
  edited_arguments: Arguments | null;
  result: string | null;
  /** Null unless it is on offer to workers. */
  offered_at: number | null;
  /** That of its session, once it has been offered. */
  owner: string | null;
  /** What a worker is given, where checking the arguments against their schema has changed them. */
  checked_arguments: Arguments | null;
  /** A hash of the last program that claimed it. */
  claimant: string | null;
  /** Null unless a worker has it. */
  lease_until: number | null;
  /** Null unless another program is to run it. */
  claim: CallClaim | null;
}

/** What only a call of the gateway has. Each such call has a log to itself. */
export interface GatewayColumns {
  gateway: GatewayCall;
  /** Of its token, its tool and its arguments. */
  repeat_hash: string;
  /** What a repeat does about it: joins it, or only makes sure that it has not been lost. Null once it is over. */
  repeats: "join" | "check" | null;
  /** Its token and its server, while it is ready to be run or is running. */
  lane: string | null;
  /** The process that runs it or is about to, and until when others leave it to that one. */
  runner: string | null;
  runner_until: number | null;
  /** Of the token and the JSON-RPC id of whoever waits for it, until somebody has been told how it stands. */
  waiter_hash: string | null;
  /** When it is deleted. Null until it has ended. */
  forget_at: number | null;
}

export interface GatewayCall {
  caller: Actor;
  /** Empty for a question. */
  server: string;
  /** As its server names it. */
  tool: string;
  /** What was taken out of the arguments that it is to run with. */
  redactions?: Redaction[];
  /** Whether a caller has been told how it stands, and so can come back for it. */
  told?: true;
  /** The hash of the last waiter that left. */
  left?: string;
  ended_at?: number;
}

export interface CallClaim {
  /** How many more times it may be offered without asking a person. */
  offers_left: number;
  lease_ms: number | null;
  /** Set if the call's result is its claimant's, so that a repeat of that is recognised. */
  reported?: true;
}

/** What a grant allows. Two grants are the same when these are equal. */
export type Coverage =
  // Without `cwd` it is the workspace, and without `background` the foreground.
  | { kind: "command"; command: string; cwd?: string; background?: true }
  | { kind: "pattern"; pattern: string }
  | { kind: "tool"; tool: string }
  | { kind: "fetch"; site: string }
  | { kind: "folder"; path: string; writable: boolean }
  | { kind: "site"; site: string };

export interface Offer {
  description: string;
  covers: Coverage;
}

export interface GrantRow extends Offer {
  session_id: string;
  id: string;
  created_at: number;
}

export type OriginKind = "call" | "turn" | "outside" | "gateway";

/** Who opened a request, and about what. The inbox stores and shows these, and only the origin gives them meaning. */
export interface RequestSource {
  origin: OriginKind;
  /**
   * Both ids are empty where there is no turn or call. SQLite cannot make a column nullable without copying its table.
   */
  turn_id: string;
  tool_call_id: string;
  tool: string;
  arguments: Arguments;
}

/** A string in a JSON value that held secrets. For each `[redacted]` in it: the start of a secret's hash, or null. */
export interface Redaction {
  path: string[];
  marks: (string | null)[];
}

/** What only a request from outside or of the gateway has. Each field is null for any other. */
export interface OutsideFields {
  /** The id of the token that filed it. */
  filed_by: string | null;
  requested_by: Actor | null;
  on_behalf_of: string | null;
  gateway: GatewayFacts | null;
  /** Of that id and the request's `key`, and of all else that was sent. Null if it has no key. */
  key_hash: string | null;
  content_hash: string | null;
  /** No view has it: its path or query may be a secret of the asker's. */
  callback_url: string | null;
  metadata: Arguments | null;
  attachments: Attachment[] | null;
  /** What was taken out of its arguments, and of a person's edit of them. The claim puts it back. */
  redactions: { arguments?: Redaction[]; edit?: Redaction[] } | null;
  claimed_at: number | null;
  outcome: RequestOutcome | null;
}

export interface FileRow {
  id: string;
  token_id: string;
  name: string;
  media_type: string | null;
  /** While it arrives, the room that it has taken. */
  bytes: number;
  /** Null while it arrives, and while it is being deleted. */
  sha256: string | null;
  /** When a part of it last came, or a request last named it. */
  touched_at: number;
}

export interface RequestFileRow {
  file_id: string;
  request_id: string;
  session_id: string;
}

/**
 * What is left of a claimed request once its thread is deleted. It keeps the key taken, and holds none of the content.
 */
export interface ClaimedKeyRow {
  key_hash: string;
  content_hash: string;
  request: Pick<
    RequestRow,
    "id" | "session_id" | "created_at" | "closed_at" | "resolved_by" | "surface" | "claimed_at" | "outcome"
  >;
}

/** A token that was revoked, or a person who was removed, whose turns and requests are yet to be ended. */
export interface DepartureRow {
  kind: "token" | "person";
  /** The id of the token or the person. */
  name: string;
  /** Who revoked or removed them. */
  actor: Actor | null;
}

/** Who must allow a request: what an entry of `[[approvals]]` says, or what an outside asker gave. */
export interface RequiredApprovers extends Omit<ApprovalEntry, "match" | "when"> {
  /** Set if the asker named approvers of its own. No entry lowers the quorum that it gave. */
  asked_quorum?: number;
}

/** A policy that has been in force on this database. */
export interface PolicyRow {
  hash: string;
  /** Rises each time that a policy comes into force, so the highest is the last one. */
  position: number;
  loaded_at: number;
  /** 1 once the requests that were pending then have been judged again. */
  applied: number;
  policy: Policy;
}

/** A process, with the policy that it has in force. It may have died since. */
export interface PolicyHolderRow {
  /** That of its presence. */
  id: string;
  /** How a person finds the process. */
  label: string;
  hash: string;
  seen_at: number;
}

/** Who must allow a request that waits. A later config can replace it, but cannot simply lift it. */
export interface ApproverState extends RequiredApprovers {
  escalated: boolean;
  /** Those to whom an admin has handed it, in the place of `to`. */
  reassigned?: string[];
  /** Those who had it before that. Their votes stand. */
  earlier?: string[];
  could_allow: number;
  /** The names of those who are asked and may allow it, voters included. Absent where they are too many. */
  eligible?: string[];
}

export interface RequestRow extends RequestSource, OutsideFields {
  id: string;
  session_id: string;
  /** The inbox's seq when it opened, and when it last changed. */
  position: number;
  version: number;
  kind: RequestKind;
  status: RequestStatus;
  created_at: number;
  closed_at: number | null;
  expires_at: number | null;
  /** How long after `closed_at` a yes can be used. Null for no limit. */
  valid_ms: number | null;
  /** The yes that was ended before its claim. */
  voided: { by: Actor | null; at: string } | null;
  /** The time of the backup in which it was pending, or allowed and unused. */
  restored_from: number | null;
  /** 1 if its yes comes from a restored backup, and must be given again before it is used. */
  restored_yes: number;
  surface: string | null;
  resolved_by: Actor | null;
  /** The request's `title`. */
  summary: string;
  context: RequestContext | null;
  body: string | null;
  body_format: BodyFormat;
  reason: string | null;
  /** The grant that scope "session" would make. */
  offer: Offer | null;
  /**
   * The people and groups who see it, besides its session's owner. A change takes effect with the request's next event.
   */
  addressees: string[];
  /** 1 if only the user of a backend's session is asked. */
  for_user: number;
  routing: ApproverState | null;
  rule: string | null;
  votes: Vote[];
  answer: Answer | null;
  detail: Detail;
}

export type RequestRowOf<K extends RequestKind> = RequestRow & { detail: Detail<K> };

/** `T` as it is stored: each of `Fields` holds either its value or a reference to it. */
export type WithRefs<T, Fields> = { [Name in keyof T]: Name extends Fields ? T[Name] | BlobRef : T[Name] };

export type StoredTurn = WithRefs<TurnRow, "prompt" | "reply" | "output">;
export type StoredImage = WithRefs<ImageRow, "data">;
export type StoredMessage = Omit<MessageRow, "parts"> & { parts: WithRefs<Part, "text">[] };
export type StoredCall = WithRefs<CallRow, "arguments" | "edited_arguments" | "checked_arguments">;

/** All that is needed to close a request, without its large content. Any RequestRow is one too. */
export interface StoredRequest extends WithRefs<Omit<RequestRow, "detail" | "answer">, "arguments"> {
  detail: WithRefs<Detail, "diff">;
  answer: WithRefs<Answer, "arguments"> | null;
}

export type StoredRequestOf<K extends RequestKind> = StoredRequest & { detail: WithRefs<Detail<K>, "diff"> };

/** The subject of a "request_" timer is a request. That of the two waits before a retry is a turn. */
export type TimerKind =
  /** Its subject is the run of a call. */
  | "worker_lease"
  /** Its subject is a call of the gateway, whose caller has left. */
  | "caller_left"
  | "request_expiry"
  | "request_reminder"
  | "request_escalation"
  | "backoff"
  | "retry_after";

export interface TimerRow {
  session_id: string;
  kind: TimerKind;
  subject_id: string;
  due_at: number;
}

export interface EventRow {
  session_id: string;
  seq: number;
  /** The size of the log up to and including this event, which lets a page be bounded in bytes. */
  log_bytes: number;
  /** For the events of requests: their place, without gaps, among those of all sessions. */
  inbox_seq: number | null;
  type: EventType;
  /** See event-body.ts. */
  body: string;
}

export interface AuditRow extends Omit<AuditEntry, "at"> {
  at: number;
}

export interface StoredAuditRow extends AuditRow {
  /** Rises when the clock is set back. Within one stretch, times rise with the numbers. */
  stretch: number;
  /** What `?actor=` finds it by. If its actor has a second name, that is in `audit_keys`. */
  actor_key: string | null;
  /** For an entry that decides a call: its id, or that of its outside request. The last such entry stands. */
  call_id: string | null;
}

export interface LoginRow {
  /** Set for a session token and its tickets, which reach only that session. */
  session_id?: string | null;
  hash: string;
  token_hash: string;
  expires_at: number;
  /** For a ticket, the login that made it. */
  parent_hash?: string | null;
  /** Only a browser's login has these. */
  id?: string | null;
  created_at?: number | null;
  user_agent?: string | null;
}

export interface TokenRow {
  id: string;
  hash: string;
  scope: TokenScope;
  name: string;
  person: string | null;
  tools: string[];
  servers?: string[] | null;
  /** 1 if it may make sessions. */
  sessions?: number;
  /** 1 if a member made it, which holds it to the servers that are marked for members. */
  confined?: number;
  callback_prefix?: string | null;
  /** Stored as it is, since it signs. */
  callback_secret?: string | null;
  created_at: number;
  expires_at?: number | null;
  last_used_at: number | null;
}

export interface PersonRow extends Omit<Person, "created_at"> {
  /** When they next need a company login. See `stillCounts`. */
  counts_until?: number | null;
  /** Their own inbox, and the addresses of their name and their groups. */
  inboxes: string[];
  created_at: number;
}

/** A request, as it is listed in the inbox of one person or group. */
export interface InboxEntryRow extends Pick<RequestRow, "position" | "session_id" | "kind" | "status"> {
  name: string;
}

/** One event that is yet to reach one target. The row goes once it has, or once it is given up. */
export interface DeliveryRow {
  id: string;
  /** The id of a webhook, a push subscription, a chat channel or a token's callbacks. */
  target: string;
  /** Where a callback goes. Any other target has an address of its own. */
  url: string | null;
  session_id: string;
  seq: number;
  /** Counted when an attempt is claimed, so it also tells one claim from the next. */
  attempts: number;
  /** When to try next. During an attempt, the end of its lease. */
  due_at: number;
  created_at: number;
}

/** One message about a request, in one chat. */
export interface ChatMessageRow {
  id: string;
  session_id: string;
  request_id: string;
  /** The event of the reminder that it was sent for; 0 for a first message. */
  seq: number;
  channel: string;
  /** Null for a channel that many people read. */
  person: string | null;
  person_id: string | null;
  /** The user, channel, topic or mailbox that it goes to. */
  address: string;
  /** Signs the URLs of its buttons, where those are URLs. For a mail, the hashes of its links' keys. */
  secret: string;
  /** What the service calls the message. Null until it has been sent. */
  ref: string | null;
  /** A hash of what it last showed. */
  shown: string | null;
}

export interface ChatLinkCodeRow {
  person_id: string;
  hash: string;
  expires_at: number;
}

/** A process's right to be the one listener of a channel. */
export interface ChatLeaseRow {
  channel: string;
  holder: string;
  expires_at: number;
}

export interface SubscriptionRow {
  /** Made from the endpoint, so a browser that subscribes again keeps its one row. */
  id: string;
  token_hash: string;
  /** Of the login that subscribed. */
  login_hash?: string | null;
  created_at: number;
  /** `origin` is that of the page that subscribed. */
  subscription: NewPushSubscription & { origin: string | null };
}

export interface VapidKeys {
  public_key: string;
  private_key: string;
}
