import { type ServerOptions, startServer, type TestServer } from "../support/server.ts";
import { shared } from "../support/shared.ts";

/** Cancels every turn that waits for a person, and withdraws every outside request. */
async function emptyInbox({ client }: TestServer) {
  for (const { id, session_id, turn_id } of (await client.inbox()).items) {
    await (turn_id ? client.cancel(session_id, turn_id) : client.withdraw(id));
  }
}

/** One server for the tests of a file. Each test finds its inbox empty, whatever an earlier test left there. */
export function sharedServer(options: () => ServerOptions | Promise<ServerOptions> = () => ({})) {
  const start = shared(async () => startServer(await options()));
  return async () => {
    const server = await start();
    await emptyInbox(server);
    return server;
  };
}
