import type { Caller } from "../../client/retry.ts";
import { type Call, exchange, Unreachable } from "../../client/transport.ts";
import { findLocalServer } from "../../config/address.ts";
import { connectionPath } from "../../config/agent-shell.ts";
import { parseJsonFile, readSettingsFile } from "../../config/file.ts";
import { homeFolder } from "../../config/home.ts";
import type { Environment } from "../../config/providers.ts";
import { serverAt } from "../../config/server.ts";
import { abortableFetch } from "../../support/net/fetch.ts";
import { Failure } from "../cli/failure.ts";
import type { Agent } from "./agents.ts";
import { isObject } from "./input.ts";

/** What `connect` stores for an agent, in the state folder. */
export interface Connection {
  /** Null for whichever server runs on this state folder, on whatever port. */
  url: string | null;
  token: string;
  token_id: string;
  /** The agent's settings files that have the hook. The token is revoked when the last is gone. */
  settings: string[];
  /** The files that were not there before `connect`. Only these are deleted once they are empty. */
  made?: string[];
}

export function readConnection(home: string, agent: Agent): Connection | null {
  const path = connectionPath(home, agent);
  const text = readSettingsFile(path);
  if (text === null) return null;
  const stored = parseJsonFile(path, text);
  if (isObject(stored) && typeof stored.token === "string" && Array.isArray(stored.settings)) {
    return stored as unknown as Connection;
  }
  throw new Failure(`${path} is damaged. Delete it, and run "holdpoint connect ${agent.id}"`);
}

function credentials(home: string, agent: Agent, env: Environment): Pick<Connection, "url" | "token"> {
  const token = env.HOLDPOINT_TOKEN?.trim();
  if (token && env.HOLDPOINT_URL) return serverAt(env.HOLDPOINT_URL, env);
  // A stored token goes only to the server that made it, and the admin token in the state folder is never used.
  const found = readConnection(home, agent) ?? (token ? { url: null, token } : null);
  if (found) return found;
  throw new Failure(`there is no token. Run "holdpoint connect ${agent.id}", or set HOLDPOINT_URL and HOLDPOINT_TOKEN`);
}

/**
 * The hook's way to the server, which is looked for at each try: a local server may come back on another port, and
 * whatever listens on a dead server's port must not be able to allow a call.
 */
export function hookClient(agent: Agent, env: Environment): Caller {
  const home = homeFolder(env);
  const { url: given, token } = credentials(home, agent, env);
  return {
    async call<T>(method: string, route: string, call?: Call): Promise<T> {
      const url = given ?? findLocalServer(home);
      if (!url) throw new Unreachable(`no server is running for ${home}`);
      const fetch = (request: Request, signal?: AbortSignal): Promise<Response> => abortableFetch(request, { signal });
      return (await exchange<T>({ url, token, surface: agent.id, fetch }, method, route, call)).json;
    },
  };
}

/** Why a call is denied when the server stays away, and what the person can do about it. */
export function notReached(agent: Agent, seconds: number): Failure {
  return new Failure(
    `the server was not reached within ${seconds} seconds. Ask the person to start it with "holdpoint serve", ` +
      `or to take the hook out with "holdpoint connect ${agent.id} --remove"`,
  );
}
