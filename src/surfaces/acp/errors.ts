import { RequestError } from "@agentclientprotocol/sdk";
import { Problem } from "../../contract/mod.ts";
import { messageOf } from "../../support/log.ts";

const INVALID_PARAMS = -32602;
const INTERNAL = -32603;
const NOT_FOUND = -32002;

export function invalidParams(message: string): RequestError {
  return new RequestError(INVALID_PARAMS, message);
}

export function sessionNotFound(sessionId: string, message: string): RequestError {
  return new RequestError(NOT_FOUND, message, { sessionId });
}

export function failure(message: string, code: string): RequestError {
  return new RequestError(INTERNAL, message, { code });
}

export function isNotFound(error: unknown): error is Problem {
  return error instanceof Problem && error.status === 404;
}

/** Editors show an error's message and little else, so the cause goes there. */
function rpcError(error: unknown, sessionId?: string): RequestError {
  if (error instanceof RequestError) return error;
  if (!(error instanceof Problem)) return new RequestError(INTERNAL, messageOf(error));
  const { status, code, message } = error;
  if (status === 404 && sessionId !== undefined) return sessionNotFound(sessionId, message);
  const text = code === "no_model" || code === "model_unavailable"
    ? `No ${message} Settings are read at start-up, so restart Holdpoint afterwards.`
    : message;
  return new RequestError(status === 413 || status === 422 ? INVALID_PARAMS : INTERNAL, text, { code });
}

/** A request's handler, with whatever it throws made into a JSON-RPC error. */
export function explained<C extends { params: object }, R>(
  handle: (context: C) => Promise<R>,
): (context: C) => Promise<R> {
  return (context) =>
    handle(context).catch((error) => {
      throw rpcError(error, (context.params as { sessionId?: string }).sessionId);
    });
}
