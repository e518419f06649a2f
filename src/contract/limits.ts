const KB = 1024;
const MB = 1024 * KB;

// The store's limits follow from these: a row, the work of one step on the event loop, a history, and a wait for a
// lock.
const ROW = 64 * KB;
const BATCH = 16 * ROW;
const HISTORY = { bytes: 8 * BATCH, messages: 10_000 };
const BUSY_SECONDS = 5;

/** The largest thing that is held in memory whole: a body or a file. The budgets for several follow from it. */
const WHOLE_BYTES = 32 * MB;
/** The longest text that a person is expected to write or read. */
const TEXT_CHARS = 100_000;
/** How long a call may take by default, and at most. */
const [CALL_SECONDS, LONGEST_CALL_SECONDS] = [120, 600];

/**
 * The bounds of the product. Those that users meet are explained in docs/limits.md, and a test keeps the two alike. Each
 * of the others has a comment here. A status in one is that with which the API refuses whatever is over the limit.
 */
export const LIMITS = {
  // Requests
  requestBodyBytes: WHOLE_BYTES,
  /** The body of a request that needs no token, such as a login: 413. */
  anonymousBodyBytes: 16 * KB,
  /** Nesting of JSON in a body (400), a file or a call's arguments. */
  jsonDepth: 64,
  /** Values in the JSON of a body: 413. */
  jsonValues: 200_000,
  /** Keys of over 16,000 characters in the JSON of a body: 413. */
  jsonLongKeys: 100,
  promptChars: 2_000_000,
  textBytes: 6 * MB,
  promptImages: 20,
  /** Images from one call. */
  toolImages: 8,
  /** One image from a tool, which as base64 is within the 5 MB that Anthropic takes. */
  toolImageBytes: 3_500_000,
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
  scriptEntries: 10_000,
  /** Sites in a session's `allowed_sites`. */
  allowedSites: 1000,
  grantChars: 2_000_000,
  /** Characters of the `rules` that one request gives a session. */
  sessionRulesChars: 16_000,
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
  pageItems: 1000,
  listBytes: 2 * BATCH,
  pageBytes: 16 * BATCH,
  waitSeconds: 600,

  // People
  people: 10_000,
  personNameChars: 64,
  personGroups: 20,
  personFolders: 20,
  personTokens: 100,
  /** Names in `approvers` of config.toml. */
  approvers: 100,
  /** Tools that one `service` token names. */
  tokenTools: 256,
  /** Logins, tickets and session tokens of one token; a further one replaces the one that is nearest its end. */
  tokenLogins: 10_000,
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
  storedFiles: 20_000,
  /** How long after its last use a file that no request names is kept. */
  unnamedFileHours: 24,

  // Requests from outside
  filedPerToken: 1000,
  filedTextChars: TEXT_CHARS,
  filedArgumentsChars: 2_000_000,
  filedMetadataChars: 16_000,
  filedTimeoutDays: 365,
  formFields: 50,
  /** Options of one field of a form: 422. */
  formOptions: 300,

  // The policy
  conditionChars: 2000,
  conditionUnits: 2_000_000,
  diffPaths: 5000,

  // Approvers and the audit log
  approverNames: 50,
  quorum: 20,
  /** Eligible people whom a card names. With more, it names only their groups. */
  approversNamed: 10,
  auditChars: 4000,
  /** Entries that one page of the audit log looks through. It then ends early, with a cursor. */
  auditScanEntries: 500,
  /** Rules that `policy suggest` counts at once. Past this, it forgets the rarest. */
  suggestionCandidates: 20_000,
  /** The days that the counts of rules and requests look back. */
  policyUsageDays: 366,
  /** Rules that `policy suggest` suggests. */
  suggestions: 100,

  // Connections
  openConnections: 30_000,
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
  explanationChars: 1000,
  sessionMetadataChars: 4000,
  /** Sessions that a list searches before it lets other requests be served, and then goes on. */
  searchedSessions: 2000,
  modelCalls: 1000,
  commands: 256,
  /** Other steps that one process takes at once, such as judging calls, reading a file or calling an MCP tool. */
  otherSteps: 1000,
  /** Crashes or hangs of a server at one step of a turn; a person is then asked whether to try again. */
  takeovers: 3,
  /** Turns that are tried together, to find which one crashes the server. */
  suspectTurns: 16,
  stepsPerTurn: 150,
  /** One reply of the model, and again its names, ids and signatures; a longer one fails the turn. */
  replyChars: 4_000_000,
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
  argumentValues: 50_000,
  /**
   * The commands and questions of one reply that wait for a person at once, with 500 for each approver named. The later
   * ones are asked when these have run.
   */
  askedChars: 1_000_000,
  callsPerReply: 128,
  /** The same calls with the same results, in a row; the turn then fails with `max_steps`. */
  repeatedCalls: 10,
  /** The longest `Retry-After` that is obeyed in full. */
  retryAfterSeconds: 900,
  /** How many times its limit on silence a reply may go on with nothing but keep-alives. */
  keepAliveFactor: 10,
  /** The summary of a full context. */
  summaryChars: 16_000,
  /** Model calls for one summary; after that, excerpts stand in for the rest. */
  summaryCalls: 40,
  /** A claim on a turn, unless it is renewed. */
  leaseSeconds: 15,
  /** One verdict of the reviewer; after that a person is asked. */
  reviewSeconds: 60,
  /** The user's messages that the reviewer sees, and the size of a call that it may judge. */
  reviewChars: 60_000,

  // Streams
  heldRequests: 10_000,
  /** Events read or kept in memory at a time for one session, or one event if that is larger. */
  streamPageBytes: BATCH / 4,
  /** Between comments on a stream. */
  heartbeatSeconds: 10,

  // Files and questions
  fileBytes: WHOLE_BYTES,
  /** Files of over 256 KB that file tools hold in memory at once. Other calls wait. */
  largeFilesAtOnce: 2,
  diffChars: 1_000_000,
  /** Lines from one `read_file`. */
  readLines: 2000,
  resultChars: 30_000,
  /** Files from one `list_files`. */
  listedFiles: 1000,
  /** Lines from one `search_files`. */
  searchMatches: 200,
  /** One `list_files` or `search_files`. */
  searchSeconds: 20,
  agentsFileChars: 64_000,
  /** AGENTS.md files in the system prompt, or from one read. The innermost are kept. */
  agentsFiles: 5,
  /** Deeper AGENTS.md files that are not given a second time. */
  rememberedAgentsFiles: 100,
  /** Lines that `search_files` shows on each side of a match. */
  searchContextLines: 20,
  /** Places that one `edit_file` with `replace_all` changes. */
  replacedPlaces: 10_000,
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
  commandLineParts: 5000,
  /** The length of all commands in a line together. Past it, every deny and ask rule for commands applies. */
  commandLineChars: 4_000_000,
  nestedShells: 8,
  scriptLookups: 100_000,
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
  searchedFolders: 20_000,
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
  snapshotFiles: 10_000,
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
  mcpSettingsChars: 1_000_000,
  mcpStartSeconds: 30,
  mcpCallSeconds: CALL_SECONDS,
  mcpMessageBytes: WHOLE_BYTES / 2,
  /** JSON values in one message from an MCP server. */
  mcpMessageValues: 250_000,
  /**
   * A stdio server's result that is over `mcpMessageBytes` or `mcpMessageValues` fails only its own call, unless it
   * goes on for this long. Over HTTP its outcome is unknown.
   */
  mcpDroppedBytes: 256 * MB,
  /** Lines in a row that are not MCP, after which a stdio server is stopped. */
  mcpUnreadableLines: 1000,
  /** Messages that an MCP server has yet to take, such as answers to its own requests. With more, it is stopped. */
  mcpUnsentMessages: 100,
  /** Secrets in the settings of a session's MCP server. With more, it is not started. */
  mcpSecrets: 100,
  mcpTools: 256,
  /**
   * The descriptions and schemas of one MCP server's tools, past which further tools are left out; and of a session's
   * own tools.
   */
  toolListChars: 1_000_000,
  /** An MCP server's instructions; the middle is cut. */
  mcpInstructionsChars: 8000,
  /** Pieces of content that are shown of one MCP result. */
  mcpResultPieces: 1000,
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
  schemaChars: 100_000,
  /** Keywords and their members in a JSON Schema from outside. With more, the MCP server does the checking. */
  schemaKeywords: 1000,
  /** A name or a reference in such a schema. Over this or the next two, the MCP server does the checking too. */
  schemaNameChars: 256,
  /** One pattern in such a schema. */
  schemaPatternChars: 500,
  /** Steps in checking one value against such a schema. */
  schemaSteps: 300_000,

  // Sessions for your users
  sessionTokenSeconds: 2_592_000,
  userPromptChars: 100_000,
  userBodyBytes: 8 * MB,
  userQueuedPrompts: 4,
  userPromptsPerHour: 120,
  userStreams: 20,

  // The gateway
  gatewayPending: 20_000,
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
  toolDescriptionChars: 4000,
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
  callbackUrlChars: 2000,
  /** Push subscriptions of one token; a further one replaces the oldest. */
  pushSubscriptions: 20,
  /** The URL of a push subscription. */
  pushEndpointChars: 2048,
  slackChars: 3000,
  telegramChars: 4096,
  ntfyBytes: 4000,
  emailChars: 20_000,
  /** What the page of a mail's link shows. A longer request is allowed in the inbox. */
  emailPageChars: 1_000_000,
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
  hookWaitSeconds: 86_400,

  // The database and logs
  /** How long a write waits for a lock: 503. */
  databaseBusySeconds: BUSY_SECONDS,
  /** How long further writes may join one commit of a database file. */
  commitGroupMs: 16,
  /** As `commitGroupMs`, on a libSQL server, which may end a transaction after 5 s. */
  serverCommitGroupMs: 1000,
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
  logQueueChars: 4_000_000,
} as const;
