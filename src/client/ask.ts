/** Asking a person from a program, and acting once on a yes. Both ride out restarts and lost connections. */
import { LIMITS } from "../contract/limits.ts";
import type { Arguments, InboxRequest, NewOutcome, NewRequest } from "../contract/mod.ts";
import { Problem } from "../contract/problem-error.ts";
import { type Caller, callUntilAnswered, growingPause, WAIT_SECONDS } from "./retry.ts";

export interface AskOptions {
  /** Ends the wait, which then throws the signal's reason. The request is withdrawn, unless it has a `key`. */
  signal?: AbortSignal;
  /** Called once the request is in the inbox, if it is pending. */
  onPending?(request: InboxRequest): void;
  /** Called each time that the server cannot be reached, before the next try. */
  onRetry?(error: unknown): void;
}

type Report = Omit<NewOutcome, "claimant">;

export interface GateOptions<T> extends AskOptions {
  /** What to record of the value that `work` gives. Default: that it succeeded, with the value as its result. */
  report?(value: T): Report;
  /** Called after the yes and before its claim. If it throws, the yes is withdrawn, and `gate` throws that again. */
  check?(request: InboxRequest): void | Promise<void>;
}

/** Does what was allowed. `args` are the request's, or the person's edit of them. */
// deno-lint-ignore no-explicit-any
export type GatedWork<T, A = any> = (args: A, request: InboxRequest) => T | Promise<T>;

/** With "claimed", another attempt had the approval's one use. `request.outcome` says how that went, if it is known. */
export type GateResult<T> =
  | { ran: true; value: T; request: InboxRequest }
  | { ran: false; why: "denied" | "expired" | "withdrawn" | "claimed"; request: InboxRequest };

/** How long a call that leaves things in order may go on after an abort. */
const GRACE_MS = 2000;

/** Runs `work` with a signal that aborts a little after `signal` has. */
async function withGrace<T>(signal: AbortSignal | undefined, work: (stop: AbortSignal) => Promise<T>): Promise<T> {
  const stopping = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const countDown = (): void => {
    timer = setTimeout(() => stopping.abort(), GRACE_MS);
  };
  if (signal?.aborted) countDown();
  signal?.addEventListener("abort", countDown);
  try {
    return await work(stopping.signal);
  } finally {
    signal?.removeEventListener("abort", countDown);
    clearTimeout(timer);
  }
}

/** A POST that an abort does not cut off at once. Gives undefined if it does so in the end. */
function post(
  client: Caller,
  route: string,
  call: { body?: unknown; key?: string },
  { signal, onRetry }: AskOptions,
): Promise<InboxRequest | undefined> {
  return withGrace(signal, (stop) => callUntilAnswered(client, "POST", route, { ...call, onRetry }, stop));
}

async function file(client: Caller, body: NewRequest, options: AskOptions): Promise<InboxRequest> {
  options.signal?.throwIfAborted();
  const filed = await post(client, "/v1/inbox", { body, key: crypto.randomUUID() }, options);
  if (!filed) throw options.signal?.reason;
  return filed;
}

async function whenClosed(
  client: Caller,
  body: NewRequest,
  filed: InboxRequest,
  options: AskOptions,
): Promise<InboxRequest> {
  const { signal, onPending, onRetry } = options;
  if (filed.status !== "pending") return filed;
  onPending?.(filed);

  const route = `/v1/inbox/${filed.id}`;
  const poll = { query: { wait: WAIT_SECONDS }, onRetry };
  const pause = growingPause();
  while (!signal?.aborted) {
    const request = await callUntilAnswered<InboxRequest>(client, "GET", route, poll, signal);
    if (request && request.status !== "pending") return request;
    // A server that is shutting down replies at once.
    await pause(signal);
  }
  // It may have closed meanwhile. Either way the caller no longer acts on it.
  if (!body.key) await post(client, `${route}/withdraw`, {}, options).catch(() => {});
  throw signal.reason;
}

/** Files a request, and gives it once it has closed: answered, expired or withdrawn. A refusal is thrown. */
export async function ask(client: Caller, body: NewRequest, options: AskOptions = {}): Promise<InboxRequest> {
  return await whenClosed(client, body, await file(client, body, options), options);
}

/** `value` if it can be an outcome's result. Text that is too long is cut, and any other such value is left out. */
function asResult(value: unknown): unknown {
  try {
    if (JSON.stringify(value ?? null).length <= LIMITS.resultChars) return value;
  } catch { /* It is not JSON. */ }
  // JSON writes a character as six at most.
  return typeof value === "string" ? `${value.slice(0, LIMITS.resultChars / 6 - 1)}…` : undefined;
}

type NotRun = GateResult<never> & { ran: false };

/** Null for a request that is pending, or whose yes is there to be claimed. */
function whyNotRun(request: InboxRequest): NotRun | null {
  const { status, answer, claimed_at } = request;
  if (status === "expired") return { ran: false, why: "expired", request };
  if (status === "cancelled") return { ran: false, why: "withdrawn", request };
  if (answer?.decision === "deny") return { ran: false, why: "denied", request };
  return claimed_at ? { ran: false, why: "claimed", request } : null;
}

/** Waits for the answer, and takes the one use of a yes. */
async function claimOnceAllowed<T>(
  client: Caller,
  body: NewRequest,
  filed: InboxRequest,
  claimant: string,
  options: GateOptions<T>,
): Promise<NotRun | InboxRequest> {
  const { signal, check } = options;
  const closed = await whenClosed(client, body, filed, options);
  const refused = whyNotRun(closed);
  if (refused) return refused;
  const route = `/v1/inbox/${closed.id}`;
  try {
    await check?.(closed);
    signal?.throwIfAborted();
  } catch (error) {
    // After an abort, a request with a key is left for the next attempt.
    if (!(body.key && signal?.aborted)) await post(client, `${route}/withdraw`, {}, options).catch(() => {});
    throw error;
  }
  const claimed = await post(client, `${route}/claim`, { body: { claimant } }, options).catch(pendingAgain);
  if (!claimed) throw signal?.reason;
  return claimed.status === "pending" ? await claimOnceAllowed(client, body, claimed, claimant, options) : claimed;
}

function requestIn(error: unknown): InboxRequest | undefined {
  return error instanceof Problem && error.status === 409 ? error.extra.request as InboxRequest | undefined : undefined;
}

/** A claim finds its request pending again if the policy has come to ask for more. */
function pendingAgain(error: unknown): InboxRequest {
  const request = requestIn(error);
  if (request?.status !== "pending") throw error;
  return request;
}

/**
 * A conflict comes with the request, which says what became of the yes: it was claimed, taken back or left too long.
 */
function asNotRun(error: unknown): NotRun {
  const request = requestIn(error);
  const refused = request && whyNotRun(request);
  if (!refused) throw error;
  return refused;
}

/**
 * Asks for an approval and, if it is allowed, claims it, runs `work` and records the outcome. With a `key`, `work` runs
 * at most once however often and wherever this is called. What `work` throws is recorded as a failure, and thrown on.
 */
export async function gate<T>(
  client: Caller,
  body: NewRequest,
  work: GatedWork<T>,
  options: GateOptions<T> = {},
): Promise<GateResult<T>> {
  if ((body.kind ?? "approval") !== "approval") {
    throw new TypeError(`gate needs an approval. Use ask for a ${body.kind}.`);
  }
  const { report = (result: T): Report => ({ status: "succeeded", result }) } = options;
  const claimant = crypto.randomUUID();
  const claimed = await file(client, body, options)
    .then((filed) => claimOnceAllowed(client, body, filed, claimant, options)).catch(asNotRun);
  if ("ran" in claimed) return claimed;

  const route = `/v1/inbox/${claimed.id}`;
  // The work has happened by then, so a failure to record it must not read as a failure of the work.
  const record = ({ status, result }: Report): Promise<InboxRequest | undefined> =>
    post(client, `${route}/outcome`, { body: { claimant, status, result: asResult(result) } }, options)
      .catch(() => undefined);
  const args: Arguments = claimed.answer?.arguments ?? claimed.arguments;
  let value: T;
  try {
    value = await work(args, claimed);
  } catch (error) {
    await record({ status: "failed", result: error instanceof Error ? error.message : String(error) });
    throw error;
  }
  return { ran: true, value, request: await record(report(value)) ?? claimed };
}
