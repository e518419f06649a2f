// Built from src/ by `deno task build`. Do not edit.
/*! eventsource-parser

MIT License

Copyright (c) 2026 Espen Hovlandsdal <espen@hovlandsdal.com>

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
// src/contract/limits.ts
var KB = 1024;
var MB = 1024 * KB;
var ROW = 64 * KB;
var BATCH = 16 * ROW;
var HISTORY = {
  bytes: 8 * BATCH,
  messages: 1e4
};
var BUSY_SECONDS = 5;
var WHOLE_BYTES = 32 * MB;
var TEXT_CHARS = 1e5;
var [CALL_SECONDS, LONGEST_CALL_SECONDS] = [
  120,
  600
];
var LIMITS = {
  // Requests
  requestBodyBytes: WHOLE_BYTES,
  /** The body of a request that needs no token, such as a login: 413. */
  anonymousBodyBytes: 16 * KB,
  /** Nesting of JSON in a body (400), a file or a call's arguments. */
  jsonDepth: 64,
  /** Values in the JSON of a body: 413. */
  jsonValues: 2e5,
  /** Keys of over 16,000 characters in the JSON of a body: 413. */
  jsonLongKeys: 100,
  promptChars: 2e6,
  textBytes: 6 * MB,
  promptImages: 20,
  /** Images from one call. */
  toolImages: 8,
  /** One image from a tool, which as base64 is within the 5 MB that Anthropic takes. */
  toolImageBytes: 35e5,
  /** Images in one model call. Older ones are left out, and the model is told. */
  historyImages: 500,
  /** Results of tools whose images are in one model call. */
  historyImageMessages: 20,
  titleChars: 500,
  /** The name of a model or a token, a question's header, a glob, a `tool`, a `thread` or a worker's `claimant`. */
  nameChars: 200,
  /** A path or a search pattern. */
  pathChars: 4096,
  instructionsChars: 2 * TEXT_CHARS,
  answerChars: TEXT_CHARS,
  /** Entries of a script: 422. */
  scriptEntries: 1e4,
  /** Sites in a session's `allowed_sites`. */
  allowedSites: 1e3,
  grantChars: 2e6,
  /** Characters of the `rules` that one request gives a session. */
  sessionRulesChars: 16e3,
  /** Patterns that a command's approval offers. */
  offeredPatterns: 4,
  keyChars: 255,
  idempotencyHours: 48,
  loginDays: 30,
  /** How long the link that `serve` prints can be used to log in, once, and a company login can take. */
  loginLinkMinutes: 15,
  /** How long an invite can be used to log in, once. */
  inviteDays: 7,
  /** One request to the issuer of the company login. */
  issuerSeconds: 10,
  pageItems: 1e3,
  listBytes: 2 * BATCH,
  pageBytes: 16 * BATCH,
  waitSeconds: 600,
  // People
  people: 1e4,
  personNameChars: 64,
  personGroups: 20,
  personFolders: 20,
  personTokens: 100,
  /** Names in `approvers` of config.toml. */
  approvers: 100,
  /** Tools that one `service` token names. */
  tokenTools: 256,
  /** Logins, tickets and session tokens of one token; a further one replaces the one that is nearest its end. */
  tokenLogins: 1e4,
  /** How far a token's `last_used_at` may be behind. */
  tokenUseMinutes: 5,
  /** How long a ticket opens its stream. */
  ticketHours: 12,
  // Attachments
  attachmentBytes: 25 * MB,
  /** The name of an attached file. */
  attachmentNameChars: 255,
  attachments: 20,
  storedFileBytes: 1024 * MB,
  storedFiles: 2e4,
  /** How long after its last use a file that no request names is kept. */
  unnamedFileHours: 24,
  // Requests from outside
  filedPerToken: 1e3,
  filedTextChars: TEXT_CHARS,
  filedArgumentsChars: 2e6,
  filedMetadataChars: 16e3,
  filedTimeoutDays: 365,
  formFields: 50,
  /** Options of one field of a form: 422. */
  formOptions: 300,
  // The policy
  conditionChars: 2e3,
  conditionUnits: 2e6,
  diffPaths: 5e3,
  // Approvers and the audit log
  approverNames: 50,
  quorum: 20,
  /** Eligible people whom a card names. With more, it names only their groups. */
  approversNamed: 10,
  auditChars: 4e3,
  /** Entries that one page of the audit log looks through. It then ends early, with a cursor. */
  auditScanEntries: 500,
  /** Rules that `policy suggest` counts at once. Past this, it forgets the rarest. */
  suggestionCandidates: 2e4,
  /** The days that the counts of rules and requests look back. */
  policyUsageDays: 366,
  /** Rules that `policy suggest` suggests. */
  suggestions: 100,
  // Connections
  openConnections: 3e4,
  /** Connections with no authenticated request in progress. A further one closes the longest idle. */
  idleConnections: 4096,
  stallSeconds: 30,
  /** Large bodies in memory. Past it they are read one at a time, and one that keeps the others waiting gets 503. */
  incomingBytes: 2 * WHOLE_BYTES,
  /** Long replies that are not yet read. Past it the client that has gone longest without reading is dropped. */
  outgoingBytes: 4 * WHOLE_BYTES,
  // Turns
  queuedPrompts: 100,
  unreadSteering: 20,
  steeringChars: TEXT_CHARS,
  /**
   * Corrections of an output that is missing or does not fit `output_schema`, or of calls in a row that are written as
   * text. The turn then fails.
   */
  outputCorrections: 2,
  /** The opening of a prompt, as the `task` of a session or a request. */
  taskChars: 200,
  /** The model's explanation and a tool's description in a request. The middle is cut. */
  explanationChars: 1e3,
  sessionMetadataChars: 4e3,
  /** Sessions that a list searches before it lets other requests be served, and then goes on. */
  searchedSessions: 2e3,
  modelCalls: 1e3,
  commands: 256,
  /** Other steps that one process takes at once, such as judging calls, reading a file or calling an MCP tool. */
  otherSteps: 1e3,
  /** Crashes or hangs of a server at one step of a turn; a person is then asked whether to try again. */
  takeovers: 3,
  /** Turns that are tried together, to find which one crashes the server. */
  suspectTurns: 16,
  stepsPerTurn: 150,
  /** One reply of the model, and again its names, ids and signatures; a longer one fails the turn. */
  replyChars: 4e6,
  historyBytes: HISTORY.bytes,
  /** The messages of a history. One with more is summarised. */
  historyMessages: HISTORY.messages,
  /** What a summary is made from, if no model could be reached while the history grew. Older messages stay stored. */
  historyReadBytes: 4 * HISTORY.bytes,
  /** The messages that a summary is made from, as `historyReadBytes` is their size. */
  historyReadMessages: 2 * HISTORY.messages,
  historyImageBytes: 20 * MB,
  /**
   * JSON values in the arguments of one reply's calls, which then fail. For an edit or an outside request it is a 422.
   */
  argumentValues: 5e4,
  /**
   * The commands and questions of one reply that wait for a person at once, with 500 for each approver named. The later
   * ones are asked when these have run.
   */
  askedChars: 1e6,
  callsPerReply: 128,
  /** The same calls with the same results, in a row; the turn then fails with `max_steps`. */
  repeatedCalls: 10,
  /** The longest `Retry-After` that is obeyed in full. */
  retryAfterSeconds: 900,
  /** How many times its limit on silence a reply may go on with nothing but keep-alives. */
  keepAliveFactor: 10,
  /** The summary of a full context. */
  summaryChars: 16e3,
  /** Model calls for one summary; after that, excerpts stand in for the rest. */
  summaryCalls: 40,
  /** A claim on a turn, unless it is renewed. */
  leaseSeconds: 15,
  /** One verdict of the reviewer; after that a person is asked. */
  reviewSeconds: 60,
  /** The user's messages that the reviewer sees, and the size of a call that it may judge. */
  reviewChars: 6e4,
  // Streams
  heldRequests: 1e4,
  /** Events read or kept in memory at a time for one session, or one event if that is larger. */
  streamPageBytes: BATCH / 4,
  /** Between comments on a stream. */
  heartbeatSeconds: 10,
  // Files and questions
  fileBytes: WHOLE_BYTES,
  /** Files of over 256 KB that file tools hold in memory at once. Other calls wait. */
  largeFilesAtOnce: 2,
  diffChars: 1e6,
  /** Lines from one `read_file`. */
  readLines: 2e3,
  resultChars: 3e4,
  /** Files from one `list_files`. */
  listedFiles: 1e3,
  /** Lines from one `search_files`. */
  searchMatches: 200,
  /** One `list_files` or `search_files`. */
  searchSeconds: 20,
  agentsFileChars: 64e3,
  /** AGENTS.md files in the system prompt, or from one read. The innermost are kept. */
  agentsFiles: 5,
  /** Deeper AGENTS.md files that are not given a second time. */
  rememberedAgentsFiles: 100,
  /** Lines that `search_files` shows on each side of a match. */
  searchContextLines: 20,
  /** Places that one `edit_file` with `replace_all` changes. */
  replacedPlaces: 1e4,
  questions: 10,
  questionOptions: 30,
  // Matching, parsing and converting
  /** Helper processes of one server. Half are kept for jobs in their first second. One more parses bodies over 2 MB. */
  jobProcesses: 4,
  /** The memory of one helper process. */
  jobMemoryBytes: 16 * WHOLE_BYTES,
  /** How long a helper process is kept with nothing to do. */
  jobIdleSeconds: 60,
  jobSeconds: 5,
  commandLineSeconds: 2,
  commandLineParts: 5e3,
  /** The length of all commands in a line together. Past it, every deny and ask rule for commands applies. */
  commandLineChars: 4e6,
  nestedShells: 8,
  scriptLookups: 1e5,
  /** Matching a glob against 100 names. */
  globSeconds: 1,
  /** Folders and links that a path leads through. */
  pathSteps: 256,
  // Commands
  commandBytes: 100 * KB,
  commandSeconds: CALL_SECONDS,
  commandSecondsMax: LONGEST_CALL_SECONDS,
  commandOutputBytes: 256 * MB,
  /** The start of a command's output, and its end, that are kept however little room the disk has. */
  assuredOutputBytes: 32 * KB,
  /** Free space in the state folder that any further output leaves alone. */
  databaseReserveBytes: 64 * MB,
  keptOutputBytes: 16 * MB,
  /** How much of an output is sent as events. */
  liveOutputBytes: 256 * KB,
  /** Sites that one `request_network_access` may ask for. */
  requestedSites: 5,
  /** Blocked sites that the sandbox's proxy remembers for a session; the oldest are forgotten. */
  blockedSites: 100,
  /** Connections that one session's commands may have open through the proxy. */
  proxyConnections: 256,
  /** The request line and headers of a request to the proxy. */
  proxyHeadBytes: 64 * KB,
  guardedRepositories: 100,
  searchedFolders: 2e4,
  sessionProcesses: 8,
  serverProcesses: 64,
  /** Ended background processes that a session keeps when it starts another. */
  endedProcesses: 10,
  processHours: 24,
  processLogBytes: 4 * MB,
  /** The end of a background process's output that the API lists. */
  processTailBytes: 4 * KB,
  // Changes and undo
  snapshotFileBytes: 8 * MB,
  snapshotFiles: 1e4,
  snapshotBytes: 1024 * MB,
  allSnapshotsBytes: 4096 * MB,
  snapshotSeconds: 60,
  /**
   * The search, after a command, for changes to files that snapshots leave out. Past it, `omitted` says that they are
   * not known.
   */
  unwatchedSeconds: 3,
  /** The omissions that one reply names. */
  omittedChanges: 100,
  // Outside tools
  fetchBytes: 2 * MB,
  fetchSeconds: 30,
  /** Redirects that `web_fetch` follows. */
  redirects: 5,
  /** The download of a catalogue tool. */
  installBytes: 512 * MB,
  /** The time for the download of a catalogue tool. */
  installSeconds: LONGEST_CALL_SECONDS,
  /** A session's own MCP servers: 422. */
  mcpServers: 100,
  /** The settings of a session's own MCP servers together, as JSON: 422. */
  mcpSettingsChars: 1e6,
  mcpStartSeconds: 30,
  mcpCallSeconds: CALL_SECONDS,
  mcpMessageBytes: WHOLE_BYTES / 2,
  /** JSON values in one message from an MCP server. */
  mcpMessageValues: 25e4,
  /**
   * A stdio server's result that is over `mcpMessageBytes` or `mcpMessageValues` fails only its own call, unless it
   * goes on for this long. Over HTTP its outcome is unknown.
   */
  mcpDroppedBytes: 256 * MB,
  /** Lines in a row that are not MCP, after which a stdio server is stopped. */
  mcpUnreadableLines: 1e3,
  /** Messages that an MCP server has yet to take, such as answers to its own requests. With more, it is stopped. */
  mcpUnsentMessages: 100,
  /** Secrets in the settings of a session's MCP server. With more, it is not started. */
  mcpSecrets: 100,
  mcpTools: 256,
  /**
   * The descriptions and schemas of one MCP server's tools, past which further tools are left out; and of a session's
   * own tools.
   */
  toolListChars: 1e6,
  /** An MCP server's instructions; the middle is cut. */
  mcpInstructionsChars: 8e3,
  /** Pieces of content that are shown of one MCP result. */
  mcpResultPieces: 1e3,
  /** An MCP server that is unused for this long is stopped, and started again when next needed. */
  mcpIdleSeconds: 1800,
  /** Requests for input in one MCP call. */
  mcpInputRounds: 20,
  /** One request for input in an MCP call, with the state that the server asks to be sent back. */
  mcpInputChars: 2 * TEXT_CHARS,
  /** How long a server of an older MCP revision is kept waiting for a form's answer. */
  mcpOpenCallHours: 24,
  /** From the start of `holdpoint mcp login` to the browser's return. */
  mcpLoginMinutes: 10,
  /** One step of a login, or one refresh, at an MCP server's authorization server. */
  mcpOAuthSeconds: 15,
  schemaChars: 1e5,
  /** Keywords and their members in a JSON Schema from outside. With more, the MCP server does the checking. */
  schemaKeywords: 1e3,
  /** A name or a reference in such a schema. Over this or the next two, the MCP server does the checking too. */
  schemaNameChars: 256,
  /** One pattern in such a schema. */
  schemaPatternChars: 500,
  /** Steps in checking one value against such a schema. */
  schemaSteps: 3e5,
  // Sessions for your users
  sessionTokenSeconds: 2592e3,
  userPromptChars: 1e5,
  userBodyBytes: 8 * MB,
  userQueuedPrompts: 4,
  userPromptsPerHour: 120,
  userStreams: 20,
  // The gateway
  gatewayPending: 2e4,
  gatewayRunning: 64,
  /** How long a list of tools waits for a slow server, which is then listed as it last was. */
  gatewayListSeconds: 5,
  /** The same for a command's first start, when `npx` may have to download it. MCP clients give up after 30. */
  gatewayFirstListSeconds: 20,
  gatewayReturnSeconds: 60,
  gatewayJoinHours: 24,
  gatewayKeptDays: 30,
  gatewayUnaskedMinutes: 60,
  // Your own tools
  ownTools: 128,
  toolDescriptionChars: 4e3,
  workerLeaseSeconds: 60,
  workerLeaseSecondsMax: 3600,
  callOffers: 10,
  // Notifications
  deliverySeconds: 10,
  deliveryHours: 72,
  deliveriesAtOnce: 16,
  callbacksAtOnce: 128,
  /** Pushes that one process has under way to one push service. */
  pushesAtOnce: 128,
  /** A `callback_prefix` or a `callback_url`, percent-encoded. */
  callbackUrlChars: 2e3,
  /** Push subscriptions of one token; a further one replaces the oldest. */
  pushSubscriptions: 20,
  /** The URL of a push subscription. */
  pushEndpointChars: 2048,
  slackChars: 3e3,
  telegramChars: 4096,
  ntfyBytes: 4e3,
  emailChars: 2e4,
  /** What the page of a mail's link shows. A longer request is allowed in the inbox. */
  emailPageChars: 1e6,
  /** An answer sent from the page of a mail's link. */
  emailFormBytes: 1 * MB,
  /** How long the mail server has for each reply. */
  emailReplySeconds: 120,
  /** One try at a request's mails; the next goes on with those that are left. */
  emailAttemptSeconds: 1800,
  /** Connections that one process has to the mail server. */
  emailsAtOnce: 3,
  /** A button's label; the message has the whole option. */
  chatLabelChars: 60,
  /** How long a code that links a chat account is good for. */
  chatLinkMinutes: 10,
  /** The lease of the one process that polls Telegram. */
  chatLeaseSeconds: 15,
  /** The longest pause before reconnecting, unless the service asks for more. */
  chatReconnectSeconds: 30,
  /** A reply from a chat service. */
  chatReplyBytes: 4 * MB,
  // The terminal and editors
  /** Lines of hunks on a terminal card. It can be allowed once `v` has shown the rest. */
  cardDiffLines: 120,
  /** Characters of one argument on a terminal card, until `v` shows the rest. A command is never cut. */
  cardValueChars: 300,
  /** The name of a workspace's folder of run records. A longer one is cut and given a hash. */
  recordFolderBytes: 180,
  /** One line from an editor. A longer one ends the connection. */
  editorMessageBytes: 2 * WHOLE_BYTES,
  /** How often an editor is asked when its answers do not fit, before the request is left to the inbox. */
  editorAnswerTries: 3,
  /** How long the hook of Claude Code or Codex tries to reach the server before it denies the call. */
  hookReachSeconds: 10,
  /** How long the hook tries a server that is away, to learn whether the policy names a call. */
  hookCheckSeconds: 2,
  /** How long `connect` and `doctor` wait for an agent to tell its version or its hooks. */
  agentReplySeconds: 30,
  /** How long a yes to a call also answers the agent's own prompt for that call. */
  hookAllowedSeconds: 60,
  /** How long the hook waits for an answer before it denies the call. */
  hookWaitSeconds: 86400,
  // The database and logs
  /** How long a write waits for a lock: 503. */
  databaseBusySeconds: BUSY_SECONDS,
  /** How long further writes may join one commit of a database file. */
  commitGroupMs: 16,
  /** As `commitGroupMs`, on a libSQL server, which may end a transaction after 5 s. */
  serverCommitGroupMs: 1e3,
  /**
   * What one commit cancels, expires or deletes of a session, and one row at least. With less room on the disk,
   * /healthz gives 503.
   */
  batchBytes: BATCH,
  /** The requests of one session that one commit withdraws or expires. */
  batchRequests: 20,
  /** A stored row or event. What does not fit is a blob, in chunks. */
  rowBytes: ROW,
  /**
   * Text, arguments, a diff or an image in each row and event that shows them. Longer ones are one blob in their
   * session.
   */
  inlineChars: ROW / 8,
  /** How long a server may be silent inside a PostgreSQL transaction before it is cut off and its locks are freed. */
  databasePauseSeconds: BUSY_SECONDS - 1,
  /** How long one statement may run on a database server, outside a migration. */
  databaseStatementSeconds: 4 * BUSY_SECONDS,
  /** A server's PostgreSQL connections for reading. One more listens for other servers' commits. */
  databaseReaders: 4,
  /** A server's PostgreSQL connections for writing. */
  databaseWriters: 5,
  /** How long /healthz waits for the database. */
  healthSeconds: 2,
  /** Log text that waits for a slow reader of stderr. Further lines are dropped and counted. */
  logQueueChars: 4e6
};

// src/contract/problem-error.ts
var TITLES = {
  400: "Bad Request",
  401: "Unauthorized",
  403: "Forbidden",
  404: "Not Found",
  405: "Method Not Allowed",
  408: "Request Timeout",
  409: "Conflict",
  413: "Content Too Large",
  422: "Unprocessable Content",
  429: "Too Many Requests",
  500: "Internal Server Error",
  503: "Service Unavailable"
};
var Problem = class extends Error {
  name = "Problem";
  // Not parameter properties, since the page gets this file with its types only stripped.
  status;
  code;
  extra;
  constructor(status, code, detail, extra = {}) {
    super(detail);
    this.status = status;
    this.code = code;
    this.extra = extra;
  }
  toJSON() {
    const { status, code, message: detail } = this;
    return {
      type: "about:blank",
      title: TITLES[status] ?? "Error",
      status,
      code,
      detail,
      ...this.extra
    };
  }
};

// src/support/clock.ts
var LONGEST_TIMER = 2 ** 31 - 1;
var systemClock = {
  now: () => Date.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, Math.min(ms, LONGEST_TIMER));
    return () => clearTimeout(timer);
  }
};
function sleep(ms, signal, clock = systemClock) {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const done = () => {
      cancelTimer();
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const cancelTimer = clock.after(ms, done);
    signal?.addEventListener("abort", done);
  });
}

// src/support/backoff.ts
function backoffMs(failures, { firstMs, longestMs }) {
  return Math.round(Math.min(firstMs * 2 ** (failures - 1), longestMs) * (1 - Math.random() / 5));
}

// src/contract/headers.ts
var SURFACE_HEADER = "Holdpoint-Surface";

// src/client/transport.ts
var Unreachable = class extends Error {
  name = "Unreachable";
};
function isTransient(error) {
  return error instanceof Unreachable || error instanceof Problem && error.status >= 502;
}
function jsonFields(text) {
  try {
    return {
      ...JSON.parse(text)
    };
  } catch {
    return {};
  }
}
async function problemOf(response) {
  const { type: _type, title: _title, status: _status, code, detail, ...extra } = jsonFields(await response.text());
  return new Problem(response.status, code ?? "http_error", detail ?? `The server answered ${response.status}.`, extra);
}
async function send(transport, method, path2, call = {}) {
  const url = new URL(transport.url.replace(/\/+$/, "") + path2);
  for (const [name, value] of Object.entries(call.query ?? {})) {
    if (value !== void 0) url.searchParams.set(name, String(value));
  }
  const login = transport.token && {
    Authorization: `Bearer ${transport.token}`
  };
  const headers = new Headers({
    ...login,
    Accept: "application/json",
    ...call.headers
  });
  if (transport.surface) headers.set(SURFACE_HEADER, transport.surface);
  if (call.key) headers.set("Idempotency-Key", call.key);
  if (call.body !== void 0) headers.set("Content-Type", "application/json");
  const body = call.content ?? JSON.stringify(call.body);
  const request = new Request(url, {
    method,
    headers,
    body,
    signal: call.signal
  });
  let problem;
  try {
    const response = await transport.fetch(request, call.signal);
    if (response.status < 400) return response;
    problem = await problemOf(response);
  } catch (error) {
    call.signal?.throwIfAborted();
    throw new Unreachable(`cannot reach ${transport.url}`, {
      cause: error
    });
  }
  throw problem;
}
async function exchange(transport, method, path2, call) {
  const response = await send(transport, method, path2, call);
  try {
    return {
      json: [
        204,
        304
      ].includes(response.status) ? void 0 : await response.json(),
      headers: response.headers
    };
  } catch (error) {
    throw new Unreachable(`the reply from ${transport.url} was cut short or is not JSON`, {
      cause: error
    });
  }
}

// src/client/retry.ts
var WAIT_SECONDS = 30;
var REPLY_SECONDS = 20;
var RETRY_DELAYS = {
  firstMs: 100,
  longestMs: 2e3
};
var STABLE_MS = 5e3;
function growingPause() {
  let failures = 0;
  let began = performance.now();
  return async (signal) => {
    if (performance.now() - began >= STABLE_MS) failures = 0;
    await sleep(backoffMs(++failures, RETRY_DELAYS), signal);
    began = performance.now();
  };
}
async function callUntilAnswered(client, method, route, { onRetry, ...call }, stop) {
  const limitMs = (Number(call.query?.wait ?? 0) + REPLY_SECONDS) * 1e3;
  const pause = growingPause();
  while (!stop?.aborted) {
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timer = setTimeout(abort, limitMs);
    stop?.addEventListener("abort", abort);
    try {
      return await client.call(method, route, {
        ...call,
        signal: attempt.signal
      });
    } catch (error) {
      if (!attempt.signal.aborted && !isTransient(error)) throw error;
      if (!stop?.aborted) onRetry?.(error);
    } finally {
      clearTimeout(timer);
      stop?.removeEventListener("abort", abort);
    }
    await pause(stop);
  }
  return void 0;
}

// src/client/patterns.ts
async function allPages(page) {
  const items = [];
  let cursor;
  do {
    const next = await page({
      cursor,
      limit: LIMITS.pageItems
    });
    items.push(...next.items);
    cursor = next.next_cursor ?? void 0;
  } while (cursor);
  return items;
}
async function persistently(request, signal) {
  const key = crypto.randomUUID();
  const pause = growingPause();
  while (true) {
    try {
      return await request({
        key
      });
    } catch (error) {
      if (!isTransient(error) || signal?.aborted) throw error;
      await pause(signal);
    }
  }
}
function closedFirst(error) {
  return error instanceof Problem && error.code === "already_closed" ? error.extra.request : null;
}

// src/client/changes.ts
async function allChanges(client, sessionId, turn_id) {
  let last;
  const items = await allPages(async (page) => last = await client.changes(sessionId, {
    ...page,
    turn_id
  }));
  return {
    ...last,
    items
  };
}
async function* newestFirst(client, sessionId) {
  let cursor;
  do {
    const page = await client.turns(sessionId, {
      order: "desc",
      cursor
    });
    yield* page.items;
    cursor = page.next_cursor ?? void 0;
  } while (cursor);
}
async function latestTurnWith(client, sessionId, wanted) {
  for await (const turn of newestFirst(client, sessionId)) {
    if (!turn.reverted_at && wanted(await client.changes(sessionId, {
      turn_id: turn.id,
      limit: 1
    }))) return turn;
  }
  return null;
}
function latestChangingTurn(client, sessionId) {
  return latestTurnWith(client, sessionId, ({ items, omitted }) => items.length + omitted.length > 0);
}
async function latestRevertedTurn(client, sessionId) {
  let latest = null;
  for await (const turn of newestFirst(client, sessionId)) {
    if ((turn.reverted_at ?? "") > (latest?.reverted_at ?? "")) latest = turn;
  }
  return latest;
}
async function nothingKept(client, sessionId, turn) {
  const other = await latestTurnWith(client, sessionId, ({ items }) => items.length > 0);
  const next = other ? ` The latest turn that can be reverted is ${other.id}: name it to revert it.` : "";
  return `None of the changes of ${turn.id} were kept, so nothing was reverted.${next}`;
}

// src/support/net/proxy.ts
var PROXY_VARIABLES = [
  "HTTP_PROXY",
  "HTTPS_PROXY",
  "ALL_PROXY"
].flatMap((name) => [
  name,
  name.toLowerCase()
]);
var LOOPBACK = "localhost,127.0.0.0/8,0.0.0.0,::1,::,::ffff:127.0.0.0/104";
var LOOPBACK_HOST = /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/;
function isLoopback(url) {
  return LOOPBACK_HOST.test(URL.parse(url)?.hostname ?? "");
}
function makeDirectClient() {
  if (Deno.permissions.querySync({
    name: "env"
  }).state !== "granted") return null;
  if (!PROXY_VARIABLES.some((name) => Deno.env.get(name))) return null;
  const before = Deno.env.get("NO_PROXY");
  Deno.env.set("NO_PROXY", [
    LOOPBACK,
    before ?? Deno.env.get("no_proxy")
  ].filter(Boolean).join(","));
  try {
    return Deno.createHttpClient({});
  } finally {
    if (before === void 0) Deno.env.delete("NO_PROXY");
    else Deno.env.set("NO_PROXY", before);
  }
}
var directClient;
function clientFor(url) {
  if (typeof Deno === "undefined" || directClient === null || !isLoopback(url)) return null;
  return directClient ??= makeDirectClient();
}

// src/support/net/fetch.ts
function fetchHead(input, init) {
  const client = clientFor(input instanceof Request ? input.url : input);
  return fetch(input, client ? {
    ...init,
    client
  } : init);
}
async function abortableFetch(input, init) {
  return withAbortableBody(await fetchHead(input, init), init?.signal);
}
function withAbortableBody(response, signal) {
  if (!signal || !response.body) return response;
  const reader = response.body.getReader();
  const cancelBody = () => void reader.cancel().catch(() => {
  });
  const stopListening = () => signal.removeEventListener("abort", cancelBody);
  if (signal.aborted) cancelBody();
  else signal.addEventListener("abort", cancelBody);
  const body = new ReadableStream({
    async pull(stream) {
      const { value } = await reader.read().catch((error) => {
        stopListening();
        throw error;
      });
      signal.throwIfAborted();
      if (value) return stream.enqueue(value);
      stopListening();
      stream.close();
    },
    cancel() {
      stopListening();
      cancelBody();
    }
  }, {
    highWaterMark: 0
  });
  return new Response(body, response);
}

// src/client/ask.ts
var GRACE_MS = 2e3;
async function withGrace(signal, work2) {
  const stopping = new AbortController();
  let timer;
  const countDown = () => {
    timer = setTimeout(() => stopping.abort(), GRACE_MS);
  };
  if (signal?.aborted) countDown();
  signal?.addEventListener("abort", countDown);
  try {
    return await work2(stopping.signal);
  } finally {
    signal?.removeEventListener("abort", countDown);
    clearTimeout(timer);
  }
}
function post(client, route, call, { signal, onRetry }) {
  return withGrace(signal, (stop) => callUntilAnswered(client, "POST", route, {
    ...call,
    onRetry
  }, stop));
}
async function file(client, body, options) {
  options.signal?.throwIfAborted();
  const filed = await post(client, "/v1/inbox", {
    body,
    key: crypto.randomUUID()
  }, options);
  if (!filed) throw options.signal?.reason;
  return filed;
}
async function whenClosed(client, body, filed, options) {
  const { signal, onPending, onRetry } = options;
  if (filed.status !== "pending") return filed;
  onPending?.(filed);
  const route = `/v1/inbox/${filed.id}`;
  const poll = {
    query: {
      wait: WAIT_SECONDS
    },
    onRetry
  };
  const pause = growingPause();
  while (!signal?.aborted) {
    const request = await callUntilAnswered(client, "GET", route, poll, signal);
    if (request && request.status !== "pending") return request;
    await pause(signal);
  }
  if (!body.key) await post(client, `${route}/withdraw`, {}, options).catch(() => {
  });
  throw signal.reason;
}
async function ask(client, body, options = {}) {
  return await whenClosed(client, body, await file(client, body, options), options);
}
function asResult(value) {
  try {
    if (JSON.stringify(value ?? null).length <= LIMITS.resultChars) return value;
  } catch {
  }
  return typeof value === "string" ? `${value.slice(0, LIMITS.resultChars / 6 - 1)}\u2026` : void 0;
}
function whyNotRun(request) {
  const { status, answer, claimed_at } = request;
  if (status === "expired") return {
    ran: false,
    why: "expired",
    request
  };
  if (status === "cancelled") return {
    ran: false,
    why: "withdrawn",
    request
  };
  if (answer?.decision === "deny") return {
    ran: false,
    why: "denied",
    request
  };
  return claimed_at ? {
    ran: false,
    why: "claimed",
    request
  } : null;
}
async function claimOnceAllowed(client, body, filed, claimant, options) {
  const { signal, check } = options;
  const closed = await whenClosed(client, body, filed, options);
  const refused = whyNotRun(closed);
  if (refused) return refused;
  const route = `/v1/inbox/${closed.id}`;
  try {
    await check?.(closed);
    signal?.throwIfAborted();
  } catch (error) {
    if (!(body.key && signal?.aborted)) await post(client, `${route}/withdraw`, {}, options).catch(() => {
    });
    throw error;
  }
  const claimed = await post(client, `${route}/claim`, {
    body: {
      claimant
    }
  }, options).catch(pendingAgain);
  if (!claimed) throw signal?.reason;
  return claimed.status === "pending" ? await claimOnceAllowed(client, body, claimed, claimant, options) : claimed;
}
function requestIn(error) {
  return error instanceof Problem && error.status === 409 ? error.extra.request : void 0;
}
function pendingAgain(error) {
  const request = requestIn(error);
  if (request?.status !== "pending") throw error;
  return request;
}
function asNotRun(error) {
  const request = requestIn(error);
  const refused = request && whyNotRun(request);
  if (!refused) throw error;
  return refused;
}
async function gate(client, body, work2, options = {}) {
  if ((body.kind ?? "approval") !== "approval") {
    throw new TypeError(`gate needs an approval. Use ask for a ${body.kind}.`);
  }
  const { report = (result) => ({
    status: "succeeded",
    result
  }) } = options;
  const claimant = crypto.randomUUID();
  const claimed = await file(client, body, options).then((filed) => claimOnceAllowed(client, body, filed, claimant, options)).catch(asNotRun);
  if ("ran" in claimed) return claimed;
  const route = `/v1/inbox/${claimed.id}`;
  const record = ({ status, result }) => post(client, `${route}/outcome`, {
    body: {
      claimant,
      status,
      result: asResult(result)
    }
  }, options).catch(() => void 0);
  const args = claimed.answer?.arguments ?? claimed.arguments;
  let value;
  try {
    value = await work2(args, claimed);
  } catch (error) {
    await record({
      status: "failed",
      result: error instanceof Error ? error.message : String(error)
    });
    throw error;
  }
  return {
    ran: true,
    value,
    request: await record(report(value)) ?? claimed
  };
}

// src/client/base64.ts
function toBase64(bytes) {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

// npm:eventsource-parser@4.1.3/dist/errors.js
var ParseError = class extends Error {
  constructor(message, options) {
    super(message);
    this.name = "ParseError";
    this.type = options.type;
    this.field = options.field;
    this.value = options.value;
    this.line = options.line;
  }
};

// npm:eventsource-parser@4.1.3/dist/parse.js
var LF = 10;
var CR = 13;
var SPACE = 32;
var MAX_FIELD_PREFIX_LENGTH = 6;
function createParser(config) {
  if (typeof config === "function") {
    throw new TypeError("`config` must be an object, got a function instead. Did you mean `createParser({onEvent: fn})`?");
  }
  const { maxBufferSize, onComment, onError, onEvent, onId, onRetry } = config;
  const pendingFragments = [];
  let pendingFragmentsLength = 0;
  let bomPrefix = "";
  let id;
  let data = "";
  let dataLines = 0;
  let eventType;
  let terminated = false;
  let skippingLine = false;
  let skipNextLineFeed = false;
  function feed(chunk) {
    if (terminated) {
      throw new Error("Cannot feed parser: it was terminated after exceeding the configured max buffer size. Call `reset()` to resume parsing.");
    }
    if (bomPrefix !== void 0) {
      chunk = bomPrefix + chunk;
      if (chunk === "" || chunk === "\xEF" || chunk === "\xEF\xBB") {
        bomPrefix = chunk;
        return;
      }
      bomPrefix = void 0;
      chunk = chunk.replace(/^(?:\uFEFF|\xEF\xBB\xBF)/, "");
    }
    if (skippingLine || skipNextLineFeed) {
      chunk = resumeAfterSkip(chunk);
      if (!chunk) {
        return;
      }
    }
    if (!pendingFragments.length) {
      const trailing = processLines(chunk);
      if (trailing !== "") {
        storeTrailing(trailing);
      }
      checkForBufferOverflow();
      return;
    }
    if (chunk.indexOf("\n") === -1 && chunk.indexOf("\r") === -1) {
      if (pendingFragmentsLength < MAX_FIELD_PREFIX_LENGTH) {
        const head = pendingFragments.join("") + chunk.slice(0, MAX_FIELD_PREFIX_LENGTH - pendingFragmentsLength);
        if (!shouldBufferTrailing(head)) {
          pendingFragments.length = 0;
          pendingFragmentsLength = 0;
          skippingLine = true;
          return;
        }
      }
      pendingFragments.push(chunk);
      pendingFragmentsLength += chunk.length;
      checkForBufferOverflow();
      return;
    }
    pendingFragments.push(chunk);
    const input = pendingFragments.join("");
    pendingFragments.length = 0;
    pendingFragmentsLength = 0;
    storeTrailing(processLines(input));
    checkForBufferOverflow();
  }
  function resumeAfterSkip(chunk) {
    if (chunk.length === 0) {
      return chunk;
    }
    if (skipNextLineFeed) {
      skipNextLineFeed = false;
      return chunk.charCodeAt(0) === LF ? chunk.slice(1) : chunk;
    }
    const crIndex = chunk.indexOf("\r");
    const lfIndex = chunk.indexOf("\n");
    const lineEnd = crIndex === -1 ? lfIndex : lfIndex === -1 ? crIndex : crIndex < lfIndex ? crIndex : lfIndex;
    if (lineEnd === -1) {
      return "";
    }
    if (lineEnd === chunk.length - 1 && chunk.charCodeAt(lineEnd) === CR) {
      skippingLine = false;
      skipNextLineFeed = true;
      return "";
    }
    skippingLine = false;
    return chunk.slice(lineEnd + (chunk.charCodeAt(lineEnd) === CR && chunk.charCodeAt(lineEnd + 1) === LF ? 2 : 1));
  }
  function storeTrailing(trailing) {
    if (!trailing) return;
    if (trailing.charCodeAt(trailing.length - 1) === CR) {
      parseLine(trailing, 0, trailing.length - 1);
      if (checkForBufferOverflow()) return;
      skipNextLineFeed = true;
      return;
    }
    if (shouldBufferTrailing(trailing)) {
      pendingFragments.push(trailing);
      pendingFragmentsLength = trailing.length;
      return;
    }
    skippingLine = true;
  }
  function shouldBufferTrailing(trailing) {
    const firstCharCode = trailing.charCodeAt(0);
    return firstCharCode === 58 && !!onComment || firstCharCode === 100 && isPotentialField(trailing, "data") || firstCharCode === 101 && isPotentialField(trailing, "event") || firstCharCode === 105 && isPotentialField(trailing, "id") || firstCharCode === 114 && isPotentialField(trailing, "retry");
  }
  function checkForBufferOverflow() {
    if (terminated) return true;
    if (maxBufferSize === void 0) return false;
    if (pendingFragmentsLength + data.length <= maxBufferSize) return false;
    terminated = true;
    pendingFragments.length = 0;
    pendingFragmentsLength = 0;
    id = void 0;
    data = "";
    dataLines = 0;
    eventType = void 0;
    skippingLine = false;
    skipNextLineFeed = false;
    onError === null || onError === void 0 ? void 0 : onError(new ParseError(`Buffered data exceeded max buffer size of ${maxBufferSize} characters`, {
      type: "max-buffer-size-exceeded"
    }));
    return true;
  }
  function processLines(chunk) {
    let searchIndex = 0;
    if (chunk.indexOf("\r") === -1) {
      let lfIndex2 = chunk.indexOf("\n", searchIndex);
      while (lfIndex2 !== -1) {
        if (searchIndex === lfIndex2) {
          if (id !== void 0) {
            onId === null || onId === void 0 ? void 0 : onId(id);
          }
          if (dataLines > 0) {
            onEvent === null || onEvent === void 0 ? void 0 : onEvent({
              id,
              event: eventType,
              data
            });
          }
          id = void 0;
          data = "";
          dataLines = 0;
          eventType = void 0;
          searchIndex = lfIndex2 + 1;
          lfIndex2 = chunk.indexOf("\n", searchIndex);
          continue;
        }
        const firstCharCode = chunk.charCodeAt(searchIndex);
        if (isDataPrefix(chunk, searchIndex, firstCharCode)) {
          const valueStart = chunk.charCodeAt(searchIndex + 5) === SPACE ? searchIndex + 6 : searchIndex + 5;
          const value = chunk.slice(valueStart, lfIndex2);
          if (dataLines === 0 && chunk.charCodeAt(lfIndex2 + 1) === LF) {
            if (id !== void 0) {
              onId === null || onId === void 0 ? void 0 : onId(id);
            }
            onEvent === null || onEvent === void 0 ? void 0 : onEvent({
              id,
              event: eventType,
              data: value
            });
            id = void 0;
            data = "";
            eventType = void 0;
            searchIndex = lfIndex2 + 2;
            lfIndex2 = chunk.indexOf("\n", searchIndex);
            continue;
          }
          data = dataLines === 0 ? value : `${data}
${value}`;
          dataLines++;
        } else if (isEventPrefix(chunk, searchIndex, firstCharCode)) {
          eventType = chunk.slice(chunk.charCodeAt(searchIndex + 6) === SPACE ? searchIndex + 7 : searchIndex + 6, lfIndex2) || void 0;
        } else {
          parseLine(chunk, searchIndex, lfIndex2);
        }
        if (checkForBufferOverflow()) return "";
        searchIndex = lfIndex2 + 1;
        lfIndex2 = chunk.indexOf("\n", searchIndex);
      }
      return chunk.slice(searchIndex);
    }
    let crIndex = chunk.indexOf("\r", searchIndex);
    let lfIndex = chunk.indexOf("\n", searchIndex);
    while (searchIndex < chunk.length) {
      let lineEnd = -1;
      if (crIndex !== -1 && lfIndex !== -1) {
        lineEnd = crIndex < lfIndex ? crIndex : lfIndex;
      } else if (crIndex !== -1) {
        if (crIndex === chunk.length - 1) {
          lineEnd = -1;
        } else {
          lineEnd = crIndex;
        }
      } else if (lfIndex !== -1) {
        lineEnd = lfIndex;
      }
      if (lineEnd === -1) {
        break;
      }
      parseLine(chunk, searchIndex, lineEnd);
      if (checkForBufferOverflow()) return "";
      searchIndex = lineEnd + 1;
      if (chunk.charCodeAt(searchIndex - 1) === CR && chunk.charCodeAt(searchIndex) === LF) {
        searchIndex++;
      }
      if (crIndex !== -1 && crIndex < searchIndex) {
        crIndex = chunk.indexOf("\r", searchIndex);
      }
      if (lfIndex !== -1 && lfIndex < searchIndex) {
        lfIndex = chunk.indexOf("\n", searchIndex);
      }
    }
    return chunk.slice(searchIndex);
  }
  function parseLine(chunk, start, end) {
    if (start === end) {
      dispatchEvent();
      return;
    }
    const firstCharCode = chunk.charCodeAt(start);
    if (isDataPrefix(chunk, start, firstCharCode)) {
      const valueStart = chunk.charCodeAt(start + 5) === SPACE ? start + 6 : start + 5;
      const value2 = chunk.slice(valueStart, end);
      data = dataLines === 0 ? value2 : `${data}
${value2}`;
      dataLines++;
      return;
    }
    if (isEventPrefix(chunk, start, firstCharCode)) {
      eventType = chunk.slice(chunk.charCodeAt(start + 6) === SPACE ? start + 7 : start + 6, end) || void 0;
      return;
    }
    if (firstCharCode === 105 && chunk.charCodeAt(start + 1) === 100 && chunk.charCodeAt(start + 2) === 58) {
      const value2 = chunk.slice(chunk.charCodeAt(start + 3) === SPACE ? start + 4 : start + 3, end);
      if (!value2.includes("\0")) id = value2;
      return;
    }
    if (firstCharCode === 58) {
      if (onComment) {
        const line2 = chunk.slice(start, end);
        onComment(line2.slice(chunk.charCodeAt(start + 1) === SPACE ? 2 : 1));
      }
      return;
    }
    const line = chunk.slice(start, end);
    const fieldSeparatorIndex = line.indexOf(":");
    if (fieldSeparatorIndex === -1) {
      processField(line, "", line);
      return;
    }
    const field = line.slice(0, fieldSeparatorIndex);
    const offset = line.charCodeAt(fieldSeparatorIndex + 1) === SPACE ? 2 : 1;
    const value = line.slice(fieldSeparatorIndex + offset);
    processField(field, value, line);
  }
  function processField(field, value, line) {
    switch (field) {
      case "event":
        eventType = value || void 0;
        break;
      case "data":
        data = dataLines === 0 ? value : `${data}
${value}`;
        dataLines++;
        break;
      case "id":
        if (!value.includes("\0")) id = value;
        break;
      case "retry":
        if (/^\d+$/.test(value)) {
          onRetry === null || onRetry === void 0 ? void 0 : onRetry(parseInt(value, 10));
        } else {
          onError === null || onError === void 0 ? void 0 : onError(new ParseError(`Invalid \`retry\` value: "${value}"`, {
            type: "invalid-retry",
            value,
            line
          }));
        }
        break;
      default:
        onError === null || onError === void 0 ? void 0 : onError(new ParseError(`Unknown field "${field.length > 20 ? `${field.slice(0, 20)}\u2026` : field}"`, {
          type: "unknown-field",
          field,
          value,
          line
        }));
        break;
    }
  }
  function dispatchEvent() {
    if (id !== void 0) {
      onId === null || onId === void 0 ? void 0 : onId(id);
    }
    if (dataLines > 0) {
      onEvent === null || onEvent === void 0 ? void 0 : onEvent({
        id,
        event: eventType,
        data
      });
    }
    id = void 0;
    data = "";
    dataLines = 0;
    eventType = void 0;
  }
  function reset(options = {}) {
    if (options.consume && pendingFragments.length > 0) {
      const incompleteLine = pendingFragments.join("");
      parseLine(incompleteLine, 0, incompleteLine.length);
    }
    bomPrefix = "";
    id = void 0;
    data = "";
    dataLines = 0;
    eventType = void 0;
    pendingFragments.length = 0;
    pendingFragmentsLength = 0;
    terminated = false;
    skippingLine = false;
    skipNextLineFeed = false;
  }
  return {
    feed,
    reset
  };
}
function isDataPrefix(chunk, i, firstCharCode) {
  return firstCharCode === 100 && chunk.charCodeAt(i + 1) === 97 && chunk.charCodeAt(i + 2) === 116 && chunk.charCodeAt(i + 3) === 97 && chunk.charCodeAt(i + 4) === 58;
}
function isEventPrefix(chunk, i, firstCharCode) {
  return firstCharCode === 101 && chunk.charCodeAt(i + 1) === 118 && chunk.charCodeAt(i + 2) === 101 && chunk.charCodeAt(i + 3) === 110 && chunk.charCodeAt(i + 4) === 116 && chunk.charCodeAt(i + 5) === 58;
}
function isPotentialField(line, field) {
  let i = 1;
  while (i < line.length && i < field.length) {
    if (line.charCodeAt(i) !== field.charCodeAt(i)) {
      return false;
    }
    i++;
  }
  return line.length <= field.length || line.charCodeAt(field.length) === 58;
}

// src/client/frames.ts
var SILENCE_MS = 3 * LIMITS.heartbeatSeconds * 1e3;
async function* framesOf(body, signal) {
  const frames = [];
  const parser = createParser({
    onEvent: ({ data }) => frames.push(JSON.parse(data))
  });
  const decoder = new TextDecoder();
  const reader = body.getReader();
  const disconnect = () => void reader.cancel().catch(() => {
  });
  signal?.addEventListener("abort", disconnect);
  try {
    while (!signal?.aborted) {
      const silence = setTimeout(disconnect, SILENCE_MS);
      const { value } = await reader.read().catch(() => ({
        value: void 0
      }));
      clearTimeout(silence);
      if (!value) return;
      parser.feed(decoder.decode(value, {
        stream: true
      }));
      yield* frames.splice(0);
    }
  } finally {
    signal?.removeEventListener("abort", disconnect);
    disconnect();
  }
}

// src/client/follow.ts
async function* follow(transport, path2, { after = 0, signal, onDisconnect }, listPending) {
  const pause = growingPause();
  let isLost = false;
  while (!signal?.aborted) {
    try {
      const headers = {
        Accept: "text/event-stream",
        "Last-Event-ID": String(after)
      };
      const response = await send(transport, "GET", path2, {
        headers,
        signal
      });
      for await (const frame of framesOf(response.body, signal)) {
        isLost = false;
        if (frame.type === "reset") after = 0;
        else if (frame.type !== "open_requests") after = frame.seq;
        const isCut = frame.type === "open_requests" && frame.truncated;
        yield isCut ? {
          type: "open_requests",
          items: await listPending()
        } : frame;
      }
    } catch (error) {
      if (!signal?.aborted && !isTransient(error)) throw error;
    }
    if (signal?.aborted) return;
    if (!isLost) onDisconnect?.();
    isLost = true;
    await pause(signal);
  }
}

// src/client/work.ts
var LONGEST_RENEWAL_MS = 2e3;
var RESULT_CHARS = 1e6;
async function outcomeOf(handler, context) {
  let value;
  try {
    value = await handler(context.call.arguments, context);
  } catch (error) {
    return {
      result: error instanceof Error ? error.message : String(error),
      is_error: true
    };
  }
  try {
    return {
      result: typeof value === "string" ? value : JSON.stringify(value) ?? "Done."
    };
  } catch (error) {
    return {
      result: `Done, but its result could not be written as JSON: ${error}`
    };
  }
}
function isUnwanted(error) {
  return error instanceof Problem && (error.status === 409 || error.status === 404);
}
async function runCall(client, handler, call, claim) {
  const { claimant, lease_seconds = LIMITS.workerLeaseSeconds } = claim;
  const route = `/v1/sessions/${call.session_id}/calls/${call.id}`;
  const unwanted = new AbortController();
  const finished = new AbortController();
  const keepLease = async () => {
    while (!finished.signal.aborted) {
      await sleep(Math.min(lease_seconds * 1e3 / 3, LONGEST_RENEWAL_MS), finished.signal);
      await callUntilAnswered(client, "POST", `${route}/renew`, {
        body: {
          claimant
        }
      }, finished.signal);
    }
  };
  const renewing = keepLease().catch((error) => {
    if (isUnwanted(error) || error.status === 401) unwanted.abort(error);
  });
  const { result, is_error } = await outcomeOf(handler, {
    call,
    signal: unwanted.signal
  });
  finished.abort();
  await renewing;
  try {
    await callUntilAnswered(client, "POST", `${route}/result`, {
      body: {
        claimant,
        result: result.slice(0, RESULT_CHARS),
        is_error
      }
    });
  } catch (error) {
    if (!isUnwanted(error)) throw error;
  }
}
async function work(client, handlers, { signal, concurrency = 1, session_id, lease_seconds } = {}) {
  if (!Number.isInteger(concurrency) || concurrency < 1) throw new RangeError("concurrency must be 1 or more.");
  const stopping = new AbortController();
  const stop = () => stopping.abort();
  if (signal?.aborted) return;
  signal?.addEventListener("abort", stop);
  const takeCalls = async () => {
    let pause = growingPause();
    while (!stopping.signal.aborted) {
      const claim = {
        claimant: crypto.randomUUID(),
        tools: Object.keys(handlers),
        session_id,
        lease_seconds
      };
      const request = {
        query: {
          wait: WAIT_SECONDS
        },
        body: claim
      };
      const call = await callUntilAnswered(client, "POST", "/v1/calls/claim", request, stopping.signal);
      if (call) {
        await runCall(client, handlers[call.name], call, claim);
        pause = growingPause();
      } else {
        await pause(stopping.signal);
      }
    }
  };
  const loops = await Promise.allSettled(Array.from({
    length: concurrency
  }, () => takeCalls().finally(stop)));
  signal?.removeEventListener("abort", stop);
  for (const loop of loops) if (loop.status === "rejected") throw loop.reason;
}

// src/client/client.ts
function path(parts, ...ids) {
  return String.raw(parts, ...ids.map((id) => /^\.*$/.test(id) ? "-" : encodeURIComponent(id)));
}
var Client = class {
  options;
  constructor(options) {
    this.options = options;
    if (typeof options.url !== "string") {
      throw new TypeError("Client needs the option url, such as http://127.0.0.1:4747.");
    }
  }
  get #transport() {
    const { options } = this;
    return {
      ...options,
      fetch: (request, signal) => options.fetch?.(request) ?? abortableFetch(request, {
        signal
      })
    };
  }
  /** Calls any route. Returns its JSON, or undefined for a 204. */
  async call(method, route, call) {
    return (await exchange(this.#transport, method, route, call)).json;
  }
  server() {
    return this.call("GET", "/v1/server");
  }
  createToken(body) {
    return this.call("POST", "/v1/tokens", {
      body
    });
  }
  tokens(query) {
    return this.call("GET", "/v1/tokens", {
      query
    });
  }
  /** The token keeps its id, threads and keys. Its old secret ends at once. */
  rotateToken(id) {
    return this.call("POST", path`/v1/tokens/${id}/rotate`);
  }
  logins(query) {
    return this.call("GET", "/v1/logins", {
      query
    });
  }
  endLogin(id) {
    return this.call("DELETE", path`/v1/logins/${id}`);
  }
  revokeToken(id) {
    return this.call("DELETE", path`/v1/tokens/${id}`);
  }
  mcpLogins() {
    return this.call("GET", "/v1/mcp-logins");
  }
  startMcpLogin(server, body) {
    return this.call("POST", path`/v1/mcp-logins/${server}`, {
      body
    });
  }
  finishMcpLogin(server, body) {
    return this.call("POST", path`/v1/mcp-logins/${server}/callback`, {
      body
    });
  }
  deleteMcpLogin(server) {
    return this.call("DELETE", path`/v1/mcp-logins/${server}`);
  }
  /** A ticket lets an EventSource open the stream at `path`, as `?ticket=`. */
  createTicket(body) {
    return this.call("POST", "/v1/tickets", {
      body
    });
  }
  me() {
    return this.call("GET", "/v1/me");
  }
  createPerson(body) {
    return this.call("POST", "/v1/people", {
      body
    });
  }
  people(query) {
    return this.call("GET", "/v1/people", {
      query
    });
  }
  updatePerson(name, body) {
    return this.call("PATCH", path`/v1/people/${name}`, {
      body
    });
  }
  /** Whoever sends the code to the bot in Slack or Telegram has that account linked to the person. */
  createLinkCode(name) {
    return this.call("POST", path`/v1/people/${name}/link-code`);
  }
  invitePerson(name) {
    return this.call("POST", path`/v1/people/${name}/invite`);
  }
  deletePerson(name) {
    return this.call("DELETE", path`/v1/people/${name}`);
  }
  createSessionToken(sessionId, body = {}) {
    return this.call("POST", path`/v1/sessions/${sessionId}/tokens`, {
      body
    });
  }
  createSession(body = {}, retry) {
    return this.call("POST", "/v1/sessions", {
      body,
      ...retry
    });
  }
  sessions(query) {
    return this.call("GET", "/v1/sessions", {
      query
    });
  }
  async session(id) {
    return await this.#whole(id, await this.call("GET", path`/v1/sessions/${id}`));
  }
  async updateSession(id, body) {
    return await this.#whole(id, await this.call("PATCH", path`/v1/sessions/${id}`, {
      body
    }));
  }
  closeSession(id) {
    return this.call("POST", path`/v1/sessions/${id}/close`);
  }
  deleteSession(id) {
    return this.call("DELETE", path`/v1/sessions/${id}`);
  }
  preamble(id) {
    return this.call("GET", path`/v1/sessions/${id}/preamble`);
  }
  messages(id, query) {
    return this.call("GET", path`/v1/sessions/${id}/messages`, {
      query
    });
  }
  grants(id, query) {
    return this.call("GET", path`/v1/sessions/${id}/grants`, {
      query
    });
  }
  revokeGrant(id, grantId) {
    return this.call("DELETE", path`/v1/sessions/${id}/grants/${grantId}`);
  }
  changes(id, query) {
    return this.call("GET", path`/v1/sessions/${id}/changes`, {
      query
    });
  }
  /** Throws the Problem `changed_since` if someone has changed one of the files since. Safe to repeat. */
  revert(id, turnId, body = {}) {
    return this.call("POST", path`/v1/sessions/${id}/turns/${turnId}/revert`, {
      body
    });
  }
  /** Undoes `revert`, and throws as that does. Safe to repeat. */
  unrevert(id, turnId, body = {}) {
    return this.call("POST", path`/v1/sessions/${id}/turns/${turnId}/unrevert`, {
      body
    });
  }
  processes(id) {
    return this.call("GET", path`/v1/sessions/${id}/processes`);
  }
  stopProcess(id, processId) {
    return this.call("DELETE", path`/v1/sessions/${id}/processes/${processId}`);
  }
  async prompt(id, body, { key, signal, ...query } = {}) {
    const turn = await this.call("POST", path`/v1/sessions/${id}/prompts`, {
      body,
      query,
      key,
      signal
    });
    return await this.#whole(id, turn);
  }
  turns(id, query) {
    return this.call("GET", path`/v1/sessions/${id}/turns`, {
      query
    });
  }
  async turn(id, turnId, query) {
    return await this.#whole(id, await this.call("GET", path`/v1/sessions/${id}/turns/${turnId}`, {
      query
    }));
  }
  /** An image that was sent with the turn's prompt. */
  async image(id, turnId, position) {
    const response = await send(this.#transport, "GET", path`/v1/sessions/${id}/turns/${turnId}/images/${`${position}`}`);
    const media_type = response.headers.get("Content-Type");
    return {
      media_type,
      data: toBase64(new Uint8Array(await response.arrayBuffer()))
    };
  }
  cancel(id, turnId) {
    return this.call("POST", path`/v1/sessions/${id}/turns/${turnId}/cancel`);
  }
  events(id, query) {
    return this.call("GET", path`/v1/sessions/${id}/events`, {
      query
    });
  }
  /** The session's stream. It reconnects by cursor, and throws only a refusal, such as a 401 or a 404. */
  follow(id, options = {}) {
    return follow(this.#transport, path`/v1/sessions/${id}/events`, options, () => this.#pending(id));
  }
  inbox(query) {
    return this.call("GET", "/v1/inbox", {
      query
    });
  }
  followInbox(options = {}) {
    return follow(this.#transport, "/v1/inbox/events", options, () => this.#pending());
  }
  request(id, query) {
    return this.call("GET", path`/v1/inbox/${id}`, {
      query
    });
  }
  /** Files a request from outside. `ask` also waits for its answer. */
  file(body, { key, signal, wait } = {}) {
    return this.call("POST", "/v1/inbox", {
      body,
      query: {
        wait
      },
      key,
      signal
    });
  }
  /** Stores a file. A request of the same token shows it by naming its id in `attachments`. */
  upload(name, content, { signal } = {}) {
    return this.call("POST", "/v1/files", {
      query: {
        name
      },
      content,
      signal
    });
  }
  /** The bytes of a file that a request names. */
  async attachment(requestId, fileId) {
    const response = await send(this.#transport, "GET", path`/v1/inbox/${requestId}/attachments/${fileId}`);
    return new Uint8Array(await response.arrayBuffer());
  }
  withdraw(id) {
    return this.call("POST", path`/v1/inbox/${id}/withdraw`);
  }
  reassign(id, body) {
    return this.call("POST", path`/v1/inbox/${id}/reassign`, {
      body
    });
  }
  claim(id, body) {
    return this.call("POST", path`/v1/inbox/${id}/claim`, {
      body
    });
  }
  reportOutcome(id, body) {
    return this.call("POST", path`/v1/inbox/${id}/outcome`, {
      body
    });
  }
  /** Files a request, and gives it once it has closed. It rides out restarts. */
  ask(request, options) {
    return ask(this, request, options);
  }
  /** Asks, and runs `work` if it is allowed. With a `key`, that happens once however often this is called. */
  gate(request, work2, options) {
    return gate(this, request, work2, options);
  }
  /** Throws the Problem `already_closed` if the answer is too late. `closedFirst` gets the closed request from it. */
  resolve(id, body, retry) {
    return this.call("POST", path`/v1/inbox/${id}/resolve`, {
      body,
      ...retry
    });
  }
  /** Runs the calls of sessions' own tools, each with the handler of its name, until `options.signal` aborts. */
  work(handlers, options) {
    return work(this, handlers, options);
  }
  /** A page may be short, or even empty, and still have a `next_cursor`. */
  audit(query) {
    return this.call("GET", "/v1/audit", {
      query
    });
  }
  /** The last decided first. A page may be short, or even empty, and still have a `next_cursor`. */
  history(query) {
    return this.call("GET", "/v1/history", {
      query
    });
  }
  auditHead() {
    return this.call("GET", "/v1/audit/head");
  }
  policy() {
    return this.call("GET", "/v1/policy");
  }
  /** Throws the Problem `invalid_policy` if config.toml is bad, and then nothing has changed. */
  reloadPolicy() {
    return this.call("POST", "/v1/policy/reload");
  }
  checkPolicy(body) {
    return this.call("POST", "/v1/policy/check", {
      body
    });
  }
  /** One page. Ask again with its `next_cursor`, and add up the counts. */
  replayPolicy(body) {
    return this.call("POST", "/v1/policy/replay", {
      body
    });
  }
  policyUsage(query) {
    return this.call("GET", "/v1/policy/usage", {
      query
    });
  }
  suggestRules(query) {
    return this.call("GET", "/v1/policy/suggestions", {
      query
    });
  }
  #pending(session_id) {
    return allPages((page) => this.inbox({
      ...page,
      session_id
    }));
  }
  async #whole(sessionId, reply) {
    if (!reply.truncated) return reply;
    const { truncated: _truncated, ...rest } = reply;
    return {
      ...rest,
      open_requests: await this.#pending(sessionId)
    };
  }
};
export {
  Client,
  Problem,
  Unreachable,
  allChanges,
  allPages,
  closedFirst,
  isTransient,
  latestChangingTurn,
  latestRevertedTurn,
  nothingKept,
  persistently
};
