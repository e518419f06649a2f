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
  anonymousBodyBytes: 16 * KB,
  jsonDepth: 64,
  jsonValues: 2e5,
  jsonLongKeys: 100,
  promptChars: 2e6,
  textBytes: 6 * MB,
  promptImages: 20,
  toolImages: 8,
  toolImageBytes: 35e5,
  historyImages: 500,
  historyImageMessages: 20,
  titleChars: 500,
  nameChars: 200,
  pathChars: 4096,
  instructionsChars: 2 * TEXT_CHARS,
  answerChars: TEXT_CHARS,
  scriptEntries: 1e4,
  allowedSites: 1e3,
  grantChars: 2e6,
  sessionRulesChars: 16e3,
  offeredPatterns: 4,
  keyChars: 255,
  idempotencyHours: 48,
  loginDays: 30,
  loginLinkMinutes: 15,
  inviteDays: 7,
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
  approvers: 100,
  tokenTools: 256,
  tokenLogins: 1e4,
  tokenUseMinutes: 5,
  ticketHours: 12,
  // Attachments
  attachmentBytes: 25 * MB,
  attachmentNameChars: 255,
  attachments: 20,
  storedFileBytes: 1024 * MB,
  storedFiles: 2e4,
  unnamedFileHours: 24,
  // Requests from outside
  filedPerToken: 1e3,
  filedTextChars: TEXT_CHARS,
  filedArgumentsChars: 2e6,
  filedMetadataChars: 16e3,
  filedTimeoutDays: 365,
  formFields: 50,
  formOptions: 300,
  // The policy
  conditionChars: 2e3,
  conditionUnits: 2e6,
  diffPaths: 5e3,
  // Approvers and the audit log
  approverNames: 50,
  quorum: 20,
  approversNamed: 10,
  auditChars: 4e3,
  auditScanEntries: 500,
  suggestionCandidates: 2e4,
  policyUsageDays: 366,
  suggestions: 100,
  // Connections
  openConnections: 3e4,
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
  explanationChars: 1e3,
  sessionMetadataChars: 4e3,
  searchedSessions: 2e3,
  modelCalls: 1e3,
  commands: 256,
  otherSteps: 1e3,
  takeovers: 3,
  suspectTurns: 16,
  stepsPerTurn: 150,
  replyChars: 4e6,
  historyBytes: HISTORY.bytes,
  historyMessages: HISTORY.messages,
  historyReadBytes: 4 * HISTORY.bytes,
  historyReadMessages: 2 * HISTORY.messages,
  historyImageBytes: 20 * MB,
  argumentValues: 5e4,
  askedChars: 1e6,
  callsPerReply: 128,
  repeatedCalls: 10,
  retryAfterSeconds: 900,
  keepAliveFactor: 10,
  summaryChars: 16e3,
  summaryCalls: 40,
  leaseSeconds: 15,
  reviewSeconds: 60,
  reviewChars: 6e4,
  // Streams
  heldRequests: 1e4,
  streamPageBytes: BATCH / 4,
  heartbeatSeconds: 10,
  // Files and questions
  fileBytes: WHOLE_BYTES,
  largeFilesAtOnce: 2,
  diffChars: 1e6,
  readLines: 2e3,
  resultChars: 3e4,
  listedFiles: 1e3,
  searchMatches: 200,
  searchSeconds: 20,
  agentsFileChars: 64e3,
  agentsFiles: 5,
  rememberedAgentsFiles: 100,
  searchContextLines: 20,
  replacedPlaces: 1e4,
  questions: 10,
  questionOptions: 30,
  // Matching, parsing and converting
  jobProcesses: 4,
  jobMemoryBytes: 16 * WHOLE_BYTES,
  jobIdleSeconds: 60,
  jobSeconds: 5,
  commandLineSeconds: 2,
  commandLineParts: 5e3,
  commandLineChars: 4e6,
  nestedShells: 8,
  scriptLookups: 1e5,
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
  searchedFolders: 2e4,
  sessionProcesses: 8,
  serverProcesses: 64,
  endedProcesses: 10,
  processHours: 24,
  processLogBytes: 4 * MB,
  processTailBytes: 4 * KB,
  // Changes and undo
  snapshotFileBytes: 8 * MB,
  snapshotFiles: 1e4,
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
  mcpSettingsChars: 1e6,
  mcpStartSeconds: 30,
  mcpCallSeconds: CALL_SECONDS,
  mcpMessageBytes: WHOLE_BYTES / 2,
  mcpMessageValues: 25e4,
  mcpDroppedBytes: 256 * MB,
  mcpUnreadableLines: 1e3,
  mcpUnsentMessages: 100,
  mcpSecrets: 100,
  mcpTools: 256,
  toolListChars: 1e6,
  mcpInstructionsChars: 8e3,
  mcpResultPieces: 1e3,
  mcpIdleSeconds: 1800,
  mcpInputRounds: 20,
  mcpInputChars: 2 * TEXT_CHARS,
  mcpOpenCallHours: 24,
  mcpLoginMinutes: 10,
  mcpOAuthSeconds: 15,
  schemaChars: 1e5,
  schemaKeywords: 1e3,
  schemaNameChars: 256,
  schemaPatternChars: 500,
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
  gatewayListSeconds: 5,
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
  pushesAtOnce: 128,
  callbackUrlChars: 2e3,
  pushSubscriptions: 20,
  pushEndpointChars: 2048,
  slackChars: 3e3,
  telegramChars: 4096,
  ntfyBytes: 4e3,
  emailChars: 2e4,
  emailPageChars: 1e6,
  emailFormBytes: 1 * MB,
  emailReplySeconds: 120,
  emailAttemptSeconds: 1800,
  emailsAtOnce: 3,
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
  agentReplySeconds: 30,
  hookAllowedSeconds: 60,
  hookWaitSeconds: 86400,
  // The database and logs
  databaseBusySeconds: BUSY_SECONDS,
  commitGroupMs: 16,
  serverCommitGroupMs: 1e3,
  batchBytes: BATCH,
  batchRequests: 20,
  rowBytes: ROW,
  inlineChars: ROW / 8,
  databasePauseSeconds: BUSY_SECONDS - 1,
  databaseStatementSeconds: 4 * BUSY_SECONDS,
  databaseReaders: 4,
  databaseWriters: 5,
  healthSeconds: 2,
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
