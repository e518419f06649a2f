import type { Settings } from "../config/settings.ts";
import { openIssuer } from "../http/company/open.ts";
import { messageOf } from "../support/log.ts";
import type { Check } from "./check.ts";

export async function checkLogin(settings: Settings): Promise<Check[]> {
  try {
    const issuer = await openIssuer(settings);
    if (!issuer) return [];
    await issuer.discover();
    const detail = `${issuer.settings.issuer} answers. Its client must have the redirect URI ${issuer.redirectUri}.`;
    return [{ name: "oidc", ok: true, detail }];
  } catch (error) {
    return [{ name: "oidc", ok: false, detail: messageOf(error) }];
  }
}
