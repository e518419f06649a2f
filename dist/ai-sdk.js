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

// src/client/ai-sdk-chunks.ts
function toolChunks(part) {
  const { toolCallId, input, providerExecuted, toolMetadata, approval } = part;
  const toolName = part.type.slice("tool-".length);
  const chunks = [
    {
      type: "tool-input-available",
      toolCallId,
      toolName,
      input,
      providerExecuted,
      toolMetadata
    }
  ];
  if (approval) {
    const { id: approvalId, approved, reason, isAutomatic } = approval;
    chunks.push({
      type: "tool-approval-request",
      toolCallId,
      approvalId,
      isAutomatic
    });
    if (approved !== void 0) chunks.push({
      type: "tool-approval-response",
      approvalId,
      approved,
      reason
    });
  }
  if (part.state === "output-available") {
    chunks.push({
      type: "tool-output-available",
      toolCallId,
      output: part.output
    });
  }
  if (part.state === "output-error") chunks.push({
    type: "tool-output-error",
    toolCallId,
    errorText: part.errorText
  });
  if (part.state === "output-denied") chunks.push({
    type: "tool-output-denied",
    toolCallId
  });
  return chunks;
}
function partChunks(part, shown, id) {
  if (shown && shown.type !== part.type) return null;
  if (part.type === "text" || part.type === "reasoning") {
    const { text = "", state } = shown ?? {};
    if (state === "done") return part.state === "done" && part.text === text ? [] : null;
    if (!part.text.startsWith(text)) return null;
    const chunks = shown ? [] : [
      {
        type: `${part.type}-start`,
        id
      }
    ];
    if (part.text !== text) chunks.push({
      type: `${part.type}-delta`,
      id,
      delta: part.text.slice(text.length)
    });
    if (part.state === "done") chunks.push({
      type: `${part.type}-end`,
      id
    });
    return chunks;
  }
  if (JSON.stringify(part) === JSON.stringify(shown)) return [];
  return shown?.approval ? null : toolChunks(part);
}
var ChunkWriter = class {
  #shown;
  write({ id, parts, metadata }) {
    const shown = this.#shown?.id === id ? this.#shown : void 0;
    this.#shown = {
      id,
      parts,
      metadata: JSON.stringify(metadata)
    };
    const chunks = shown ? [] : [
      {
        type: "start",
        messageId: id
      }
    ];
    const changes = shown && shown.parts.length <= parts.length ? parts.map((part, at) => partChunks(part, shown.parts[at], `${at}`)) : [
      null
    ];
    if (changes.includes(null)) {
      chunks.push({
        type: "reset-step"
      }, ...parts.flatMap((part, at) => partChunks(part, void 0, `${at}`)));
    } else chunks.push(...changes.flatMap((change) => change));
    if (shown?.metadata !== this.#shown.metadata) chunks.push({
      type: "message-metadata",
      messageMetadata: metadata
    });
    return chunks;
  }
};

// src/client/ai-sdk-input.ts
function imageOf({ url, filename }) {
  const [prefix, media_type] = /^data:(image\/[\w+.-]+);base64,/.exec(url) ?? [];
  if (!prefix) throw new Error(`${filename ?? "The file"} cannot be sent. A prompt takes only images, as data URLs.`);
  return {
    media_type,
    data: url.slice(prefix.length)
  };
}
function promptOf({ parts }) {
  const images = parts.filter((part) => part.type === "file").map(imageOf);
  const prompt = parts.filter((part) => part.type === "text").map(({ text }) => text).join("\n");
  return images.length > 0 ? {
    prompt,
    images
  } : {
    prompt
  };
}
function toolParts(messages) {
  return messages.flatMap(({ parts }) => parts).filter((part) => part.type.startsWith("tool-"));
}
function holdsIn(messages) {
  return toolParts(messages).map((part) => part.toolMetadata ?? {}).filter(({ request }) => request);
}
function answersIn(messages) {
  return toolParts(messages).flatMap((part) => {
    if (part.state === "approval-responded") {
      const { id, approved, reason } = part.approval;
      return [
        [
          id,
          {
            decision: approved ? "allow" : "deny",
            reason
          }
        ]
      ];
    }
    const { request } = part.toolMetadata ?? {};
    if (part.state !== "output-available" || !request || request.kind === "approval") return [];
    const { output } = part;
    return [
      [
        request.id,
        typeof output === "string" || Array.isArray(output) ? {
          answer: output
        } : output
      ]
    ];
  });
}
function allAnswered({ messages }) {
  const answered = answersIn(messages).map(([id]) => id);
  const asked = holdsIn(messages).filter(({ waitingFor }) => waitingFor === "user");
  return answered.length > 0 && asked.every(({ request }) => answered.includes(request.id));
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

// src/client/ai-sdk-token.ts
function fetchWithToken(source) {
  let current;
  const attempt = async (request, signal) => {
    const used = current ??= (async () => typeof source === "string" ? source : await source())();
    const response = await used.then((token) => {
      request.headers.set("Authorization", `Bearer ${token}`);
      return abortableFetch(request, {
        signal
      });
    }, (error) => Response.json({
      code: "no_token",
      detail: `The token function failed: ${error}`
    }, {
      status: 401
    }));
    if (response.status === 401 && current === used) current = void 0;
    return response;
  };
  return async (request, signal) => {
    const response = await attempt(request.clone(), signal);
    if (response.status !== 401 || typeof source === "string") return response;
    await response.body?.cancel();
    return await attempt(request, signal);
  };
}

// src/client/ai-sdk-turns.ts
function outputOf(result) {
  try {
    return /^[[{]/.test(result) ? JSON.parse(result) : result;
  } catch {
    return result;
  }
}
function callMetadata(request) {
  if (request?.status !== "pending") return {};
  const { id, kind, title, detail, may_allow } = request;
  return {
    waitingFor: may_allow ? "user" : "staff",
    request: {
      id,
      kind,
      title,
      detail
    }
  };
}
function toolPart(call, request) {
  const metadata = callMetadata(request);
  const part = {
    type: `tool-${call.name}`,
    toolCallId: call.id,
    input: call.edited_arguments ?? call.arguments,
    // Otherwise `useChat` would hand the call to `onToolCall`, for the browser to run.
    providerExecuted: true,
    toolMetadata: metadata
  };
  const offered = request?.kind === "approval" && request.to.length === 0 ? request : void 0;
  switch (call.status) {
    case "proposed":
    case "allowed":
    case "started":
      return request?.kind === "approval" && metadata.waitingFor === "user" ? {
        ...part,
        state: "approval-requested",
        approval: {
          id: request.id
        }
      } : {
        ...part,
        state: "input-available"
      };
    case "succeeded": {
      const approval = offered && {
        approval: {
          id: offered.id,
          approved: true
        }
      };
      return {
        ...part,
        ...approval,
        state: "output-available",
        output: outputOf(call.result ?? "")
      };
    }
    case "denied": {
      const reason = request?.answer?.reason;
      const approval = offered ? {
        id: offered.id
      } : {
        id: call.id,
        isAutomatic: true
      };
      return {
        ...part,
        state: "output-denied",
        approval: {
          ...approval,
          approved: false,
          ...reason && {
            reason
          }
        }
      };
    }
    default:
      return {
        ...part,
        state: "output-error",
        errorText: call.result ?? call.status
      };
  }
}
var ChatTurn = class {
  id;
  prompt;
  #metadata;
  #replies;
  #requests;
  constructor(id) {
    this.id = id;
    this.prompt = "";
    this.#metadata = {
      status: "queued",
      notice: null
    };
    this.#replies = /* @__PURE__ */ new Map();
    this.#requests = /* @__PURE__ */ new Map();
  }
  get pending() {
    return [
      ...this.#requests.values()
    ].filter(({ status }) => status === "pending");
  }
  get metadata() {
    return this.pending.length > 0 ? {
      status: "waiting",
      notice: null
    } : this.#metadata;
  }
  get parts() {
    const requests = [
      ...this.#requests.values()
    ];
    return [
      ...this.#replies.values()
    ].flatMap(({ reasoning, text, tool_calls, isDraft }) => [
      ...reasoning ? [
        {
          type: "reasoning",
          text: reasoning,
          state: isDraft && !text ? "streaming" : "done"
        }
      ] : [],
      ...text ? [
        {
          type: "text",
          text,
          state: isDraft ? "streaming" : "done"
        }
      ] : [],
      ...tool_calls.map((call) => toolPart(call, requests.findLast((it) => it.tool_call_id === call.id)))
    ]);
  }
  setRequest(request) {
    this.#requests.set(request.id, request);
  }
  apply(event) {
    switch (event.type) {
      case "turn_queued":
        this.prompt = event.data.prompt;
        break;
      case "turn_started":
        this.#metadata = {
          status: "running",
          notice: null
        };
        break;
      case "text_delta":
        this.#draft(event.data.message_id).text += event.data.text;
        break;
      case "reasoning_delta":
        this.#draft(event.data.message_id).reasoning += event.data.text;
        break;
      case "message_completed":
        if (event.data.message.role === "assistant") this.#replies.set(event.data.message.id, event.data.message);
        break;
      case "message_discarded":
        this.#replies.delete(event.data.message_id);
        break;
      case "request_opened":
      case "request_updated":
      case "request_closed":
        this.setRequest(event.data.request);
        break;
      case "tool_started":
        this.#updateCall(event.data.tool_call_id, {
          edited_arguments: event.data.arguments
        });
        break;
      case "tool_completed":
        this.#updateCall(event.data.tool_call_id, {
          status: event.data.status,
          result: event.data.result
        });
        break;
      case "turn_completed":
        this.#metadata = {
          status: "completed",
          notice: event.data.stop_message ?? null
        };
        break;
      case "turn_failed":
        this.#metadata = {
          status: "failed",
          notice: event.data.error.message
        };
        break;
      case "turn_cancelled":
        this.#metadata = {
          status: "cancelled",
          notice: null
        };
    }
  }
  #draft(id) {
    if (!this.#replies.has(id)) this.#replies.set(id, {
      text: "",
      reasoning: "",
      tool_calls: [],
      isDraft: true
    });
    return this.#replies.get(id);
  }
  #updateCall(id, change) {
    const call = [
      ...this.#replies.values()
    ].flatMap((reply) => reply.tool_calls).findLast((it) => it.id === id);
    if (call) Object.assign(call, change);
  }
};
function isUnfinished(metadata) {
  return [
    "queued",
    "running",
    "waiting"
  ].includes(metadata?.status ?? "");
}
function applyFrame(turns, frame) {
  if (frame.type === "reset") return turns.clear();
  if (frame.type === "open_requests") {
    return frame.items.forEach((request) => turns.get(request.turn_id)?.setRequest(request));
  }
  if (frame.type === "turn_queued") turns.set(frame.turn_id, new ChatTurn(frame.turn_id));
  turns.get(frame.turn_id)?.apply(frame);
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
async function send(transport, method, path, call = {}) {
  const url = new URL(transport.url.replace(/\/+$/, "") + path);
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
async function exchange(transport, method, path, call) {
  const response = await send(transport, method, path, call);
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

// src/client/follow.ts
async function* follow(transport, path, { after = 0, signal, onDisconnect }, listPending) {
  const pause = growingPause();
  let isLost = false;
  while (!signal?.aborted) {
    try {
      const headers = {
        Accept: "text/event-stream",
        "Last-Event-ID": String(after)
      };
      const response = await send(transport, "GET", path, {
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

// src/client/ai-sdk.ts
var RETRY_MS = 3e4;
async function streamOf(write, signal) {
  const cancelled = new AbortController();
  const chunks = write(signal ? AbortSignal.any([
    signal,
    cancelled.signal
  ]) : cancelled.signal);
  let first = await chunks.next();
  return new ReadableStream({
    async pull(stream) {
      const { done, value } = first ?? await chunks.next();
      first = void 0;
      if (cancelled.signal.aborted) return;
      if (done) stream.close();
      else stream.enqueue(value);
    },
    cancel: () => cancelled.abort()
  });
}
function waitsForUser(turn) {
  return turn.pending.some(({ may_allow }) => may_allow);
}
var HoldpointTransport = class {
  resumeStreamIsReplay = true;
  #transport;
  #session;
  constructor({ url, token, sessionId }) {
    for (const [name, value] of Object.entries({
      url,
      token,
      sessionId
    })) {
      if (!value) throw new TypeError(`HoldpointTransport needs the option ${name}.`);
    }
    this.#transport = {
      url,
      token: "",
      fetch: fetchWithToken(token)
    };
    this.#session = `/v1/sessions/${encodeURIComponent(sessionId)}`;
  }
  async sendMessages({ trigger, messageId, messages, abortSignal }) {
    const last = messages.at(-1);
    const answers = answersIn(messages);
    const isPrompt = last?.role === "user" && (messageId === void 0 || messageId === last.id);
    if (trigger === "regenerate-message" || isPrompt && messageId !== void 0) {
      throw new Error("Holdpoint keeps the history, so a message cannot be edited or regenerated. Send a new one instead.");
    }
    const body = isPrompt ? promptOf(last) : void 0;
    let refusal;
    for (const [id, answer] of answers) {
      const route = `/v1/inbox/${encodeURIComponent(id)}/resolve`;
      await this.#call("POST", route, {
        body: answer,
        signal: abortSignal
      }).catch((error) => {
        if (!(error instanceof Problem)) throw error;
        if (!closedFirst(error)) refusal ??= error;
      });
    }
    const ids = messages.filter(({ metadata }) => isUnfinished(metadata)).map(({ id }) => id);
    if (body) {
      const call = {
        body,
        key: last.id,
        signal: abortSignal
      };
      ids.push((await this.#call("POST", `${this.#session}/prompts`, call)).id);
    }
    if (ids.length === 0 && last) ids.push(last.id);
    const after = await this.#before(ids[0], abortSignal);
    if (after === null) throw new Error("The session has no such turn. Load the chat with history().");
    return await streamOf((signal) => this.#play(after, signal, ids, refusal), abortSignal);
  }
  /** Gives the latest turn even if it has ended, since it may have ended after the chat was loaded. */
  async reconnectToStream({ abortSignal } = {}) {
    const after = await this.#before(void 0, abortSignal);
    return after === null ? null : await streamOf((signal) => this.#play(after, signal), abortSignal);
  }
  /** The whole conversation, for `useChat`'s `messages`. */
  async history() {
    const stored = await allPages((query) => this.#call("GET", `${this.#session}/messages`, {
      query
    }));
    const messages = [];
    for (const { id, prompt, parts, metadata } of await this.#turns()) {
      const images = stored.find(({ turn_id }) => turn_id === id)?.images ?? [];
      const files = await Promise.all(images.map((image) => this.#filePart(image)));
      messages.push({
        id: `${id}-prompt`,
        role: "user",
        parts: prompt ? [
          ...files,
          {
            type: "text",
            text: prompt
          }
        ] : files
      }, {
        id,
        role: "assistant",
        parts,
        metadata
      });
    }
    return messages;
  }
  /** Cancels the turn that is running or waiting, and those queued behind it. */
  async cancel() {
    for (const { id, metadata } of (await this.#turns()).reverse()) {
      if (isUnfinished(metadata)) await this.#call("POST", `${this.#session}/turns/${id}/cancel`);
    }
  }
  /**
   * `useChat` has no stream while it waits for its user. This resumes it when a request closes meanwhile: in another
   * tab, by staff, or by expiring. It gives the function that stops watching, as `useEffect` wants.
   */
  watch({ status, messages, resumeStream }) {
    const stopped = new AbortController();
    const holds = holdsIn(messages);
    const resumeOnChange = async () => {
      const after = await this.#before(void 0, stopped.signal) ?? 0;
      for await (const { turns } of this.#follow(after, stopped.signal)) {
        const open = turns.flatMap(({ pending }) => pending.map(({ id }) => id));
        if (holds.some(({ request }) => !open.includes(request.id))) return;
      }
    };
    if (status === "ready" && holds.some(({ waitingFor }) => waitingFor === "user")) {
      resumeOnChange().catch(() => {
      }).then(() => stopped.signal.aborted ? void 0 : resumeStream());
    }
    return () => stopped.abort();
  }
  /** The turns `ids`, or all after `after`, until they have ended or the user has something to answer. */
  async *#play(after, signal, ids, refusal) {
    const writer = new ChunkWriter();
    const finished = /* @__PURE__ */ new Set();
    let isFirst = true;
    for await (const { turns: all, isCaughtUp } of this.#follow(after, signal)) {
      const turns = all.filter(({ id }) => ids?.includes(id) ?? true);
      const current = turns.find(({ metadata }) => isUnfinished(metadata));
      for (const turn of turns) {
        if (!isFirst && (finished.has(turn.id) || isUnfinished(turn.metadata) && turn !== current)) continue;
        yield* writer.write(turn);
        if (!isUnfinished(turn.metadata)) finished.add(turn.id);
      }
      isFirst = false;
      if (refusal) return yield {
        type: "error",
        errorText: refusal.message
      };
      if (current && !(isCaughtUp && waitsForUser(current))) continue;
      const { status, notice } = turns.at(-1)?.metadata ?? {};
      if (status === "failed") return yield {
        type: "error",
        errorText: notice
      };
      return yield {
        type: "finish",
        finishReason: current ? "tool-calls" : "stop"
      };
    }
  }
  /** The turns that begin after the seq `after`: once the stream has caught up, and then at each event. */
  async *#follow(after, signal) {
    const turns = /* @__PURE__ */ new Map();
    while (!signal?.aborted) {
      let isLive = false;
      for await (const frame of this.#frames(after, signal)) {
        applyFrame(turns, frame);
        if ("seq" in frame) after = frame.seq;
        if (isLive && "data" in frame && "request" in frame.data && frame.data.request.may_allow) break;
        const isCaughtUp = frame.type === "open_requests";
        isLive = isCaughtUp || isLive && frame.type !== "reset";
        if (isLive) yield {
          turns: [
            ...turns.values()
          ],
          isCaughtUp
        };
      }
    }
  }
  #frames(after, signal) {
    return follow(this.#transport, `${this.#session}/events`, {
      after,
      signal
    }, () => Promise.resolve([]));
  }
  async #turns() {
    for await (const { turns } of this.#follow(0)) return turns;
    return [];
  }
  /** The seq before a turn's first event, or null if there is no such turn. Default: the latest that has started. */
  async #before(id, signal) {
    let cursor;
    do {
      const query = {
        order: "desc",
        cursor
      };
      const page = await this.#call("GET", `${this.#session}/events`, {
        query,
        signal
      });
      id ??= page.items.find(({ type }) => type === "turn_started")?.turn_id ?? void 0;
      const first = page.items.find(({ type, turn_id }) => type === "turn_queued" && turn_id === id);
      if (first) return first.seq - 1;
      cursor = page.next_cursor ?? void 0;
    } while (cursor);
    return null;
  }
  /** An `<img>` cannot send the token, so the image is given as a data URL. */
  async #filePart({ url, media_type }) {
    const bytes = new Uint8Array(await (await send(this.#transport, "GET", url)).arrayBuffer());
    return {
      type: "file",
      mediaType: media_type,
      url: `data:${media_type};base64,${toBase64(bytes)}`
    };
  }
  /** An abort ends the retries but not the request, so a prompt that is sent just before unmounting still arrives. */
  async #call(method, route, { signal, ...call } = {}) {
    const giveUp = AbortSignal.any([
      AbortSignal.timeout(RETRY_MS),
      ...signal ? [
        signal
      ] : []
    ]);
    const attempt = (retry) => exchange(this.#transport, method, route, {
      ...method === "POST" && retry,
      ...call
    });
    return (await persistently(attempt, giveUp)).json;
  }
};
export {
  HoldpointTransport,
  Problem,
  allAnswered
};
