/** The OpenID Connect exchange with the company's issuer. This module is loaded only when `[oidc]` is set. */
import * as client from "openid-client";
import type { Oidc } from "../../config/oidc.ts";
import { LIMITS } from "../../contract/mod.ts";
import { messageOf } from "../../support/log.ts";
import { refusal } from "./refusal.ts";

/** What the browser keeps from the start of a login to its return. */
export interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
}

export type Claims = Record<string, unknown> & { iss: string; sub: string };

/** The library puts the check that failed in a cause, whose own cause holds the claims and is not to be shown. */
function reasonOf(error: unknown): string {
  const { error: code, error_description, cause } = error as Record<string, unknown>;
  if (typeof code === "string") return [code, error_description].filter(Boolean).join(": ").slice(0, 300);
  if (cause instanceof Response) return `it answers HTTP ${cause.status}, and not what OpenID Connect expects`;
  return cause instanceof Error ? reasonOf(cause) : messageOf(error).slice(0, 300);
}

export class Issuer {
  readonly redirectUri: string;

  constructor(readonly settings: Oidc, readonly publicUrl: string, private readonly secret: string | undefined) {
    this.redirectUri = `${publicUrl}/auth/callback`;
  }

  /** Asked at each step, since logins are rare. So an issuer that is down is said to be, and a new key is known. */
  async discover(): Promise<client.Configuration> {
    const { issuer, client_id } = this.settings;
    const url = new URL(issuer);
    const execute = [client.enableNonRepudiationChecks];
    if (url.protocol === "http:") execute.push(client.allowInsecureRequests);
    try {
      const options = { execute, timeout: LIMITS.issuerSeconds };
      return await client.discovery(url, client_id, undefined, this.#authenticate, options);
    } catch (error) {
      throw refusal(`The company login at ${issuer} cannot be used: ${reasonOf(error)}. Try again later.`, 502);
    }
  }

  /** Basic is the standard's default, which an issuer takes unless it lists other methods only. */
  readonly #authenticate: client.ClientAuth = (server, ...request) => {
    const takesBasic = server.token_endpoint_auth_methods_supported?.includes("client_secret_basic") ?? true;
    const method = takesBasic ? client.ClientSecretBasic : client.ClientSecretPost;
    return (this.secret === undefined ? client.None() : method(this.secret))(server, ...request);
  };

  async begin(): Promise<{ url: string; attempt: Attempt }> {
    const server = await this.discover();
    const { scopes, groups_claim, allow_groups, admin_groups } = this.settings;
    const usesGroups = groups_claim !== undefined || allow_groups.length + admin_groups.length > 0;
    // Some issuers send groups only under this scope, and others refuse a scope that they do not know.
    const groups = usesGroups && server.serverMetadata().scopes_supported?.includes("groups") ? ["groups"] : [];
    const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()];
    const url = client.buildAuthorizationUrl(server, {
      redirect_uri: this.redirectUri,
      scope: [...new Set(["openid", ...scopes ?? ["email", "profile", ...groups]])].join(" "),
      state,
      nonce,
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
    });
    return { url: url.href, attempt: { state, nonce, verifier } };
  }

  /** The claims of the ID token, and those of the userinfo endpoint that it lacks. */
  async finish(search: string, { state, nonce, verifier }: Attempt): Promise<Claims> {
    const server = await this.discover();
    try {
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await client.authorizationCodeGrant(server, new URL(this.redirectUri + search), checks);
      const claims = tokens.claims()!;
      if (!server.serverMetadata().userinfo_endpoint) return claims;
      const more = await client.fetchUserInfo(server, tokens.access_token, claims.sub);
      // That one address is verified says nothing of another.
      const isOtherEmail = claims.email !== undefined && claims.email !== more.email;
      return { ...more, ...isOtherEmail && { email_verified: undefined }, ...claims };
    } catch (error) {
      throw refusal(`The company login did not succeed: ${reasonOf(error)}.`, 400);
    }
  }
}
