import { LIMITS } from "../../contract/mod.ts";
import { rootMessage } from "../../support/net/errors.ts";
import { abortableFetch } from "../../support/net/fetch.ts";
import { readAtMost } from "../../support/net/read.ts";
import { parseRetryAfter } from "../target.ts";
import { ChannelError } from "./channel.ts";

interface Call {
  method?: string;
  token?: string;
  body?: object;
  signal: AbortSignal;
}

export interface Reply<T> {
  status: number;
  /** Empty if the body was not a JSON object, as a proxy's error page is not. */
  json: Partial<T>;
  retryAfterSeconds: number;
}

function parseObject(bytes: Uint8Array): object {
  try {
    return Object(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    return {};
  }
}

/** One call of a service's API. It follows no redirect, since that would take the token elsewhere. */
export async function callService<T>(url: string, { method = "POST", token, body, signal }: Call): Promise<Reply<T>> {
  const headers = {
    ...body && { "Content-Type": "application/json; charset=utf-8" },
    ...token && { Authorization: `Bearer ${token}` },
  };
  try {
    const response = await abortableFetch(url, {
      method,
      headers,
      body: JSON.stringify(body),
      signal,
      redirect: "manual",
    });
    const { bytes } = await readAtMost(response.body ?? [], LIMITS.chatReplyBytes);
    const retryAfterSeconds = parseRetryAfter(response.headers.get("retry-after") ?? "");
    return { status: response.status, json: parseObject(bytes), retryAfterSeconds };
  } catch (error) {
    throw new ChannelError(`${new URL(url).origin} cannot be reached: ${rootMessage(error)}`, { isDown: true });
  }
}

/** `signal`, which also aborts once the service has had its time to reply. */
export function withTimeLimit(signal: AbortSignal, extraSeconds = 0): AbortSignal {
  return AbortSignal.any([signal, AbortSignal.timeout((LIMITS.deliverySeconds + extraSeconds) * 1000)]);
}
