const KB = 1024;
const MB = 1024 * KB;

/** The bounds of the product. docs/limits.md says what each is of, and a test keeps the two alike. */
export const LIMITS = {
  // Requests
  requestBodyBytes: 32 * MB,
  jsonDepth: 64,
  promptChars: 2_000_000,
  promptImages: 20,
  titleChars: 500,
  nameChars: 200,
  pathChars: 4096,
  instructionsChars: 200_000,
  answerChars: 100_000,
  scriptEntries: 10_000,
  allowedSites: 1000,
  idempotencyKeyChars: 255,
  idempotencyHours: 48,
  loginDays: 30,
  loginLinkMinutes: 15,
  pageItems: 1000,
  pageBytes: 16 * MB,
  waitSeconds: 600,

  // Turns
  queuedPrompts: 100,
  runningTurns: 64,
  stepsPerTurn: 150,
  replyChars: 4_000_000,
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
  openStreams: 10_000,
  openPolls: 10_000,
  streamPageBytes: 256 * KB,
  streamStallSeconds: 30,
  heartbeatSeconds: 10,

  // Files and questions
  fileBytes: 32 * MB,
  diffChars: 1_000_000,
  readLines: 2000,
  resultChars: 30_000,
  listedFiles: 1000,
  searchMatches: 200,
  searchSeconds: 20,
  agentsFileChars: 64_000,
  settingsFileBytes: 32 * MB,
  questions: 10,
  questionOptions: 30,

  // Matching, parsing and converting
  jobProcesses: 4,
  jobMemoryBytes: 512 * MB,
  jobIdleSeconds: 60,
  jobSeconds: 5,
  commandLineSeconds: 2,
  commandLineParts: 5000,
  commandLineChars: 4_000_000,
  nestedShells: 8,
  globSeconds: 1,
  pathSteps: 256,

  // Commands
  commandBytes: 100 * KB,
  commandSeconds: 120,
  commandSecondsMax: 600,
  commandOutputBytes: 256 * MB,
  keptOutputBytes: 16 * MB,
  liveOutputBytes: 256 * KB,
  requestedSites: 5,
  blockedSites: 100,
  proxyConnections: 256,
  proxyHeadBytes: 64 * KB,
  guardedRepositories: 100,

  // Outside tools
  fetchBytes: 2 * MB,
  fetchSeconds: 30,
  redirects: 5,
  installBytes: 512 * MB,
  installSeconds: 600,
  mcpStartSeconds: 30,
  mcpCallSeconds: 120,
  mcpMessageBytes: 16 * MB,
  mcpUnreadableLines: 1000,
  mcpTools: 256,
  mcpIdleSeconds: 1800,

  // Notifications
  deliverySeconds: 10,
  deliveryHours: 72,
  deliveriesAtOnce: 16,
  pushSubscriptions: 20,
  pushEndpointChars: 2048,

  // The terminal and editors
  cardDiffLines: 120,
  cardValueChars: 300,
  recordFolderBytes: 180,
  editorMessageBytes: 64 * MB,
  editorAnswerTries: 3,

  // The database and logs
  databaseBusySeconds: 5,
  databasePauseSeconds: 4,
  databaseStatementSeconds: 20,
  databaseReaders: 4,
  databaseWriters: 5,
  healthSeconds: 2,
  logQueueChars: 4_000_000,
} as const;
