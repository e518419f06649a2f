import { abortableFetch } from "../support/net/fetch.ts";
import type { Transport } from "./transport.ts";

/** A token, or a function that gets one. The function is called at first use, and again after a 401. */
export type TokenSource = string | (() => string | Promise<string>);

/** A `fetch` that logs in with the token, and renews it once for each request that is refused with a 401. */
export function fetchWithToken(source: TokenSource): Transport["fetch"] {
  let current: Promise<string> | undefined;
  const attempt = async (request: Request, signal?: AbortSignal): Promise<Response> => {
    const used = current ??= (async () => typeof source === "string" ? source : await source())();
    const response = await used.then(
      (token) => {
        request.headers.set("Authorization", `Bearer ${token}`);
        return abortableFetch(request, { signal });
      },
      // Thrown from here, it would pass for a lost connection and be tried for ever.
      (error) => Response.json({ code: "no_token", detail: `The token function failed: ${error}` }, { status: 401 }),
    );
    if (response.status === 401 && current === used) current = undefined;
    return response;
  };
  return async (request, signal) => {
    const response = await attempt(request.clone(), signal);
    if (response.status !== 401 || typeof source === "string") return response;
    await response.body?.cancel();
    return await attempt(request, signal);
  };
}
