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

/** The bounds of the product. docs/limits.md says what each is of, and a test keeps the two alike. */
export const LIMITS = {
  // Requests
  requestBodyBytes: WHOLE_BYTES,
  anonymousBodyBytes: 16 * KB,
  jsonDepth: 64,
  jsonValues: 200_000,
  jsonLongKeys: 100,
  promptChars: 2_000_000,
  textBytes: 6 * MB,
  promptImages: 20,
  toolImages: 8,
  toolImageBytes: 3_500_000,
  historyImages: 500,
  historyImageMessages: 20,
  titleChars: 500,
  nameChars: 200,
  pathChars: 4096,
  instructionsChars: 2 * TEXT_CHARS,
  answerChars: TEXT_CHARS,
  scriptEntries: 10_000,
  allowedSites: 1000,
  grantChars: 2_000_000,
  sessionRulesChars: 16_000,
  offeredPatterns: 4,
  keyChars: 255,
  idempotencyHours: 48,
  loginDays: 30,
  loginLinkMinutes: 15,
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
  approvers: 100,
  tokenTools: 256,
  tokenLogins: 10_000,
  tokenUseMinutes: 5,
  ticketHours: 12,

  // Requests from outside
  filedPerToken: 1000,
  filedTextChars: TEXT_CHARS,
  filedArgumentsChars: 2_000_000,
  filedMetadataChars: 16_000,
  filedTimeoutDays: 365,
  formFields: 50,
  formOptions: 300,

  // The policy
  conditionChars: 2000,
  conditionUnits: 2_000_000,
  diffPaths: 5000,

  // Approvers and the audit log
  approverNames: 50,
  quorum: 20,
  auditChars: 4000,
  auditScanEntries: 500,
  suggestionCandidates: 20_000,
  suggestions: 100,

  // Connections
  openConnections: 30_000,
  idleConnections: 4096,
  stallSeconds: 30,
  incomingBytes: 2 * WHOLE_BYTES,
  outgoingBytes: 4 * WHOLE_BYTES,

  // Turns
  queuedPrompts: 100,
  unreadSteering: 20,
  steeringChars: TEXT_CHARS,
  outputCorrections: 2,
  taskChars: 200,
  explanationChars: 1000,
  sessionMetadataChars: 4000,
  searchedSessions: 2000,
  modelCalls: 1000,
  commands: 256,
  otherSteps: 1000,
  takeovers: 3,
  suspectTurns: 16,
  stepsPerTurn: 150,
  replyChars: 4_000_000,
  historyBytes: HISTORY.bytes,
  historyMessages: HISTORY.messages,
  historyReadBytes: 4 * HISTORY.bytes,
  historyReadMessages: 2 * HISTORY.messages,
  historyImageBytes: 20 * MB,
  argumentValues: 50_000,
  askedChars: 1_000_000,
  callsPerReply: 128,
  repeatedCalls: 10,
  retryAfterSeconds: 900,
  keepAliveFactor: 10,
  summaryChars: 16_000,
  summaryCalls: 40,
  leaseSeconds: 15,
  reviewSeconds: 60,
  reviewChars: 60_000,

  // Streams
  heldRequests: 10_000,
  streamPageBytes: BATCH / 4,
  heartbeatSeconds: 10,

  // Files and questions
  fileBytes: WHOLE_BYTES,
  largeFilesAtOnce: 2,
  diffChars: 1_000_000,
  readLines: 2000,
  resultChars: 30_000,
  listedFiles: 1000,
  searchMatches: 200,
  searchSeconds: 20,
  agentsFileChars: 64_000,
  agentsFiles: 5,
  rememberedAgentsFiles: 100,
  searchContextLines: 20,
  replacedPlaces: 10_000,
  questions: 10,
  questionOptions: 30,

  // Matching, parsing and converting
  jobProcesses: 4,
  jobMemoryBytes: 16 * WHOLE_BYTES,
  jobIdleSeconds: 60,
  jobSeconds: 5,
  commandLineSeconds: 2,
  commandLineParts: 5000,
  commandLineChars: 4_000_000,
  nestedShells: 8,
  scriptLookups: 100_000,
  globSeconds: 1,
  pathSteps: 256,

  // Commands
  commandBytes: 100 * KB,
  commandSeconds: CALL_SECONDS,
  commandSecondsMax: LONGEST_CALL_SECONDS,
  commandOutputBytes: 256 * MB,
  assuredOutputBytes: 32 * KB,
  databaseReserveBytes: 64 * MB,
  keptOutputBytes: 16 * MB,
  liveOutputBytes: 256 * KB,
  requestedSites: 5,
  blockedSites: 100,
  proxyConnections: 256,
  proxyHeadBytes: 64 * KB,
  guardedRepositories: 100,
  searchedFolders: 20_000,
  sessionProcesses: 8,
  serverProcesses: 64,
  endedProcesses: 10,
  processHours: 24,
  processLogBytes: 4 * MB,
  processTailBytes: 4 * KB,

  // Changes and undo
  snapshotFileBytes: 8 * MB,
  snapshotFiles: 10_000,
  snapshotBytes: 1024 * MB,
  allSnapshotsBytes: 4096 * MB,
  snapshotSeconds: 60,
  unwatchedSeconds: 3,
  omittedChanges: 100,

  // Outside tools
  fetchBytes: 2 * MB,
  fetchSeconds: 30,
  redirects: 5,
  installBytes: 512 * MB,
  installSeconds: LONGEST_CALL_SECONDS,
  mcpServers: 100,
  mcpSettingsChars: 1_000_000,
  mcpStartSeconds: 30,
  mcpCallSeconds: CALL_SECONDS,
  mcpMessageBytes: WHOLE_BYTES / 2,
  mcpMessageValues: 250_000,
  mcpUnreadableLines: 1000,
  mcpUnsentMessages: 100,
  mcpSecrets: 100,
  mcpTools: 256,
  toolListChars: 1_000_000,
  mcpInstructionsChars: 8000,
  mcpResultPieces: 1000,
  mcpIdleSeconds: 1800,
  mcpInputRounds: 20,
  mcpInputChars: 2 * TEXT_CHARS,
  mcpOpenCallHours: 24,
  mcpLoginMinutes: 10,
  mcpOAuthSeconds: 15,
  schemaChars: 100_000,
  schemaKeywords: 1000,
  schemaNameChars: 256,
  schemaPatternChars: 500,
  schemaSteps: 300_000,

  // The gateway
  gatewayPending: 20_000,
  gatewayRunning: 64,
  gatewayListSeconds: 5,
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
  pushSubscriptions: 20,
  pushEndpointChars: 2048,
  slackChars: 3000,
  telegramChars: 4096,
  ntfyBytes: 4000,
  chatLabelChars: 60,
  chatLinkMinutes: 10,
  chatLeaseSeconds: 15,
  chatReconnectSeconds: 30,
  chatReplyBytes: 4 * MB,

  // The terminal and editors
  cardDiffLines: 120,
  cardValueChars: 300,
  recordFolderBytes: 180,
  editorMessageBytes: 2 * WHOLE_BYTES,
  editorAnswerTries: 3,
  hookReachSeconds: 10,
  hookCheckSeconds: 2,
  hookAllowedSeconds: 60,
  hookWaitSeconds: 86_400,

  // The database and logs
  databaseBusySeconds: BUSY_SECONDS,
  commitGroupMs: 16,
  serverCommitGroupMs: 1000,
  batchBytes: BATCH,
  batchRequests: 20,
  rowBytes: ROW,
  inlineChars: ROW / 8,
  databasePauseSeconds: BUSY_SECONDS - 1,
  databaseStatementSeconds: 4 * BUSY_SECONDS,
  databaseReaders: 4,
  databaseWriters: 5,
  healthSeconds: 2,
  logQueueChars: 4_000_000,
} as const;
