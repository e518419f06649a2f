import { createServer } from "node:http";
import { generateKeyPairSync } from "node:crypto";
import Provider from "oidc-provider";

export interface OidcOptions {
  /** Each account's claims, by its id. They are read at each use, so a test may change them. */
  accounts?: Record<string, Record<string, unknown>>;
  /** Clients that are registered beforehand. */
  clients?: object[];
  /** More of oidc-provider's own configuration. */
  configuration?: object;
}

let signingKey;

/** Follows an authorization URL as a browser would, and gives the address outside `issuer` that it ends at. */
async function visit(issuer: string, address: string, account: string | null) {
  const cookies = new Map();
  while (address.startsWith(`${issuer}/`)) {
    const headers = { cookie: [...cookies.values()].join("; "), "x-account": account ?? "" };
    const response = await fetch(address, { headers, redirect: "manual" });
    const text = await response.text();
    if (!response.headers.has("location")) throw new Error(`${response.status} from ${address}: ${text}`);
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    address = new URL(response.headers.get("location")!, address).href;
  }
  return address;
}

/** A real authorization server on loopback. Refresh tokens rotate, and using one twice revokes its grant. */
export async function startOidcProvider({ accounts = { tester: {} }, clients = [], configuration }: OidcOptions = {}) {
  const http = createServer();
  await new Promise((resolve) => http.listen(0, "127.0.0.1", resolve));
  const issuer = `http://127.0.0.1:${http.address().port}`;
  signingKey ??= generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  const state = {
    accessTokenSeconds: 3600,
    /** Every access token and refresh token that it has given. */
    issued: [] as string[],
    refreshes: 0,
    /** Runs around each request to the token endpoint. */
    aroundToken: (_context, next) => next(),
  };
  const provider = new Provider(issuer, {
    clients,
    jwks: { keys: [signingKey] },
    cookies: { keys: ["a key for tests"] },
    scopes: ["openid", "offline_access", "tools"],
    claims: { openid: ["sub"], email: ["email", "email_verified"], profile: ["name", "groups"] },
    findAccount: (_, id) => accounts[id] && { accountId: id, claims: () => ({ sub: id, ...accounts[id] }) },
    rotateRefreshToken: true,
    clockTolerance: 0,
    ttl: {
      AccessToken: () => state.accessTokenSeconds,
      ...Object.fromEntries(["Grant", "IdToken", "Interaction", "RefreshToken", "Session"].map((it) => [it, 3600])),
    },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: { enabled: true, getResourceServerInfo: (_, audience) => ({ scope: "tools", audience }) },
    },
    ...configuration,
  });

  async function interact({ req, res, headers }) {
    const accountId = headers["x-account"];
    if (!accountId) return await provider.interactionResult(req, res, { error: "access_denied" });
    const { params } = await provider.interactionDetails(req, res);
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    if (params.resource) grant.addResourceScope(params.resource, params.scope);
    return await provider.interactionResult(req, res, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  provider.use(async (context, next) => {
    if (context.path.startsWith("/interaction/")) return context.redirect(await interact(context));
    if (context.path !== "/token") return await next();
    await state.aroundToken(context, next);
    if (context.oidc?.params?.grant_type === "refresh_token") state.refreshes++;
    state.issued.push(...[context.body?.access_token, context.body?.refresh_token].filter(Boolean));
  });
  http.on("request", provider.callback());
  return Object.assign(state, {
    issuer,
    provider,
    /** Logs in and consents, or refuses if `account` is null. Gives the callback's address, without opening it. */
    signIn: (url: string, account: string | null = Object.keys(accounts)[0]) => visit(issuer, url, account),
    async [Symbol.asyncDispose]() {
      http.closeAllConnections();
      await new Promise((resolve) => http.close(resolve));
    },
  });
}
