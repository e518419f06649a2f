import { extractWWWAuthenticateParams, type FetchLike } from "@modelcontextprotocol/client";
import { oneLine } from "../../../support/text.ts";
import { loginNeeded } from "./fault.ts";
import type { Login } from "./login.ts";

function isToolCall({ body }: RequestInit): boolean {
  return typeof body === "string" && JSON.parse(body).method === "tools/call";
}

/**
 * `send`, with a login's access token. After a 401 it refreshes the token and sends the message again, unless that is a
 * tool call: a server may answer 401 when it has already acted. The SDK's own `authProvider` would send that again too.
 */
export function withLogin(login: Login, send: FetchLike): FetchLike {
  const { url: home, headers: configured } = login.server.settings;
  const { origin } = new URL(home!);
  return async (url, init = {}) => {
    if (new URL(url).origin !== origin) return await send(url, init);
    const sendWith = (token: string | undefined): Promise<Response> => {
      if (!token) return send(url, init);
      const headers = new Headers(init.headers);
      headers.set("authorization", `Bearer ${token}`);
      return send(url, { ...init, headers });
    };
    // A goodbye is not worth a refresh.
    if (init.method === "DELETE") return await sendWith(await login.storedToken());

    let token = await login.token();
    let response = await sendWith(token);
    if (response.status === 401) {
      const next = await login.token({ token }).catch(async (error) => {
        await response.body?.cancel();
        throw error;
      });
      if (next && isToolCall(init)) return response;
      if (next) {
        await response.body?.cancel();
        response = await sendWith(next);
      }
      token = next;
    }
    if (response.ok) return response;

    const { error, scope = "", resourceMetadataUrl } = extractWWWAuthenticateParams(response);
    let why: string | undefined;
    if (response.status === 401 && token) why = "it answered 401, also with a new token";
    // With headers and no sign of OAuth, it is more likely that a key in them is wrong.
    else if (response.status === 401 && (!configured || resourceMetadataUrl)) {
      why = "it answered 401, and needs a login";
    } else if (response.status === 403 && error === "insufficient_scope") {
      why = `it wants the scope ${JSON.stringify(oneLine(scope, 200))}. Put that in oauth.scope in config.toml`;
    }
    if (!why) return response;
    await response.body?.cancel();
    throw loginNeeded(login.name, why);
  };
}
