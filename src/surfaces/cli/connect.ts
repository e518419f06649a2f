import { Client } from "../../client/mod.ts";
import { findLocalServer } from "../../config/address.ts";
import { homeFolder } from "../../config/home.ts";
import { serverAt } from "../../config/server.ts";
import { abortableFetch } from "../../support/net/fetch.ts";
import { Failure } from "./failure.ts";

export const SURFACE = "terminal";

export interface ServerOptions {
  server?: string;
}

/** A client of the server that `--server` or HOLDPOINT_URL names, or else of the one that is running here. */
export function connect({ server }: ServerOptions): Client {
  const env = Deno.env.toObject();
  const home = homeFolder(env);
  const given = server ?? (env.HOLDPOINT_URL || findLocalServer(home));
  if (given === undefined) {
    throw new Failure(`no server is running for ${home}. Start one with "holdpoint serve", or pass --server URL.`);
  }
  return new Client({ ...serverAt(given, env), surface: SURFACE });
}

/**
 * Like `connect`, for a command that waits through restarts. A server that was found running here is looked for again
 * before each request: it may come back on another port, and its old port must not be sent the token meanwhile.
 */
export function connectAcrossRestarts(options: ServerOptions): Client {
  const client = connect(options);
  if (options.server !== undefined || Deno.env.get("HOLDPOINT_URL")) return client;
  const home = homeFolder(Deno.env.toObject());
  return new Client({
    ...client.options,
    fetch(request) {
      const url = findLocalServer(home);
      if (url === undefined) throw new Error("no server is running");
      const { pathname, search } = new URL(request.url);
      return abortableFetch(new Request(url + pathname + search, request), { signal: request.signal });
    },
  });
}
