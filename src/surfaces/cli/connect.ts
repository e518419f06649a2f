import { Client } from "../../client/mod.ts";
import { findLocalServer } from "../../config/address.ts";
import { homeFolder } from "../../config/home.ts";
import { serverAt } from "../../config/server.ts";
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
