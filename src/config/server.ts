import { findLocalServer } from "./address.ts";
import { SettingsError } from "./file.ts";
import { findAdminToken, homeFolder } from "./home.ts";
import type { Environment } from "./providers.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * The URL for a `--server` address, and the token to send there. The token in the state folder is sent only to a server
 * on this machine; any other needs HOLDPOINT_TOKEN.
 */
export function serverAt(address: string, env: Environment): { url: string; token: string } {
  const parsed = URL.parse(address.includes("://") ? address : `http://${address.trim()}`);
  if (!parsed || !/^https?:$/.test(parsed.protocol)) {
    throw new SettingsError(`--server must be a URL, such as http://127.0.0.1:4747; not ${JSON.stringify(address)}`);
  }
  const url = parsed.origin + parsed.pathname.replace(/\/+$/, "");
  const home = homeFolder(env);
  const maySendToken = env.HOLDPOINT_TOKEN?.trim() || LOOPBACK.test(parsed.hostname) || url === findLocalServer(home);
  const token = maySendToken && findAdminToken(home, env);
  if (!token) throw new SettingsError(`there is no token for ${url}. Set HOLDPOINT_TOKEN to one that it accepts.`);
  return { url, token };
}
