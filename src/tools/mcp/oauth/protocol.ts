/** The requests to an authorization server. Nothing here is stored or locked. */
import {
  auth,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
} from "@modelcontextprotocol/client";
import type { ResolvedServer } from "../../../config/mcp.ts";
import { LIMITS } from "../../../contract/mod.ts";
import type { McpCredentials, McpLoginAttempt, OAuthParties } from "../../../store/mcp-login-rows.ts";
import { limitedFetch } from "../message-limits.ts";

const MOST_AHEAD_MS = 60_000;
const REPLACED_TOKENS = 8;

/** Holds all its requests to one time limit. */
function timedFetch(): FetchLike {
  const signal = AbortSignal.timeout(LIMITS.mcpOAuthSeconds * 1000);
  return (url, init) => limitedFetch(url, { ...init, signal }, () => {});
}

function clientOf({ oauth }: Pick<ResolvedServer, "oauth">, { client }: OAuthParties): OAuthParties["client"] {
  return client && client.client_id === oauth?.client_id ? { ...client, client_secret: oauth.client_secret } : client;
}

/** Has the SDK keep what it learns in `attempt`. */
function providerFor(server: ResolvedServer, attempt: McpLoginAttempt): OAuthClientProvider {
  return {
    redirectUrl: attempt.redirect_uri,
    clientMetadata: {
      client_name: "Holdpoint",
      redirect_uris: [attempt.redirect_uri],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => clientOf(server, attempt),
    saveClientInformation(client) {
      attempt.client = server.oauth?.client_id ? { ...client, client_secret: undefined } : client;
    },
    discoveryState: () => attempt.discovery as OAuthDiscoveryState | undefined,
    saveDiscoveryState: (discovery) => void (attempt.discovery = discovery),
    saveResourceUrl: (resource) => void (attempt.resource = resource),
    codeVerifier: () => attempt.verifier!,
    saveCodeVerifier: (verifier) => void (attempt.verifier = verifier),
    tokens: () => undefined,
    saveTokens() {},
    redirectToAuthorization() {},
  };
}

/** A server's 401 may say where its metadata is, and which scope it wants. */
async function challengeOf({ settings }: ResolvedServer, fetchFn: FetchLike) {
  const accept = "application/json, text/event-stream";
  const headers = { ...settings.headers, accept, "content-type": "application/json" };
  const ping = { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) };
  const response = await fetchFn(settings.url!, { headers, redirect: "manual", ...settings.type !== "sse" && ping });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** Finds the authorization server, registers with it unless a client is configured, and gives the browser's address. */
export async function authorize(
  server: ResolvedServer,
  redirectUri: string,
  state: string,
): Promise<{ url: URL; attempt: McpLoginAttempt }> {
  const { client_id, scope } = server.oauth ?? {};
  const attempt: McpLoginAttempt = { redirect_uri: redirectUri, client: client_id ? { client_id } : undefined };
  const fetchFn = timedFetch();
  const challenge = await challengeOf(server, fetchFn);
  let url!: URL;
  await auth(
    { ...providerFor(server, attempt), state: () => state, redirectToAuthorization: (to) => void (url = to) },
    {
      serverUrl: server.settings.url!,
      resourceMetadataUrl: challenge.resourceMetadataUrl,
      scope: scope ?? challenge.scope,
      fetchFn,
    },
  );
  return { url, attempt };
}

function credentialsOf(
  parties: OAuthParties,
  tokens: OAuthTokens,
  now: number,
  before?: McpCredentials,
): McpCredentials {
  const { discovery, client, resource } = parties;
  const { access_token, refresh_token, expires_in } = tokens;
  const lifeMs = Math.round((expires_in ?? 0) * 1000);
  const earlier = before ? [...before.replaced, before.access_token, before.refresh_token ?? []].flat() : [];
  return {
    discovery,
    client,
    resource,
    access_token,
    refresh_token,
    expires_at: lifeMs > 0 ? now + lifeMs : null,
    refresh_at: lifeMs > 0 ? now + lifeMs - Math.min(MOST_AHEAD_MS, lifeMs / 2) : null,
    replaced: [...new Set(earlier)].slice(-REPLACED_TOKENS),
  };
}

/** Trades the code in a callback's query for tokens. */
export async function exchange(
  server: ResolvedServer,
  attempt: McpLoginAttempt,
  query: URLSearchParams,
  now: number,
  before?: McpCredentials,
): Promise<McpCredentials> {
  let tokens!: OAuthTokens;
  await auth({ ...providerFor(server, attempt), saveTokens: (given) => void (tokens = given) }, {
    serverUrl: server.settings.url!,
    authorizationCode: query.get("code")!,
    iss: query.get("iss") ?? undefined,
    fetchFn: timedFetch(),
  });
  return credentialsOf(attempt, tokens, now, before);
}

export async function refreshed(server: ResolvedServer, before: McpCredentials, now: number): Promise<McpCredentials> {
  const { authorizationServerUrl, authorizationServerMetadata } = before.discovery as OAuthDiscoveryState;
  const tokens = await refreshAuthorization(authorizationServerUrl, {
    metadata: authorizationServerMetadata,
    clientInformation: clientOf(server, before)!,
    refreshToken: before.refresh_token!,
    resource: before.resource,
    fetchFn: timedFetch(),
  });
  return credentialsOf(before, tokens, now, before);
}

/** Whether a failed refresh is the authorization server's refusal, and not trouble that will pass. */
export function endsLogin(error: unknown): boolean {
  const passing = ["server_error", "temporarily_unavailable", "too_many_requests", "slow_down"];
  return error instanceof OAuthError && !passing.includes(error.code);
}

/** RFC 7009, which the SDK lacks. */
export async function revoke(server: Pick<ResolvedServer, "oauth">, credentials: McpCredentials): Promise<void> {
  const { authorizationServerMetadata: metadata } = credentials.discovery as OAuthDiscoveryState;
  const endpoint = (metadata as { revocation_endpoint?: string } | undefined)?.revocation_endpoint;
  // The SDK has checked that the token endpoint is safe for secrets.
  if (!endpoint || new URL(endpoint).origin !== new URL(metadata!.token_endpoint).origin) return;
  const { client_id, client_secret } = clientOf(server, credentials)!;
  const body = new URLSearchParams({ client_id, token: credentials.refresh_token ?? credentials.access_token });
  const headers = client_secret ? { authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` } : undefined;
  await (await timedFetch()(endpoint, { method: "POST", headers, body, redirect: "error" })).body?.cancel();
}
