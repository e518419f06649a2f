import process from "node:process";
import { createInterface } from "node:readline";
import { LIMITS } from "../../../contract/limits.ts";
import { messageOf } from "../../../support/log.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { Failure, usage } from "../failure.ts";
import { print, tell } from "../terminal/output.ts";
import { ago, inline, table, visibleJson } from "../terminal/text.ts";

function listen(port: string, answer: (request: Request) => Response): Deno.HttpServer<Deno.NetAddr> {
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw usage("--port must be a number from 0 to 65535");
  try {
    return Deno.serve({ hostname: "127.0.0.1", port: Number(port), onListen() {} }, answer);
  } catch (error) {
    throw new Failure(`cannot listen on port ${port}: ${messageOf(error)}. Pass another --port.`);
  }
}

/** The browser comes back to this machine, or its address is pasted. The code goes to the server, which has the rest. */
export async function login(name: string, options: ServerOptions & { port: string }): Promise<void> {
  const client = connect(options);
  const callback = Promise.withResolvers<string>();
  let state: string | null = null;
  const take = (address: string): boolean => {
    const query = URL.parse(address)?.searchParams;
    const isOurs = state !== null && query?.get("state") === state && (query.has("code") || query.has("error"));
    if (isOurs) callback.resolve(address);
    return isOurs;
  };
  await using resources = new AsyncDisposableStack();
  const listener = resources.use(listen(
    options.port,
    ({ url }) =>
      take(url)
        ? new Response("You can close this page. The terminal says how the login went.")
        : new Response("This is not the login that the terminal waits for.", { status: 404 }),
  ));
  const redirect_uri = `http://127.0.0.1:${listener.addr.port}/callback`;
  const { authorization_url } = await client.startMcpLogin(name, { redirect_uri });
  state = new URL(authorization_url).searchParams.get("state");
  tell(`To log in to ${inline(name)}, open this address in a browser:`);
  print(inline(authorization_url));
  tell("If the browser is on another machine, it ends on a page that does not load. Paste that page's address here.");

  resources.adopt(createInterface({ input: process.stdin }), (lines) => lines.close()).on("line", (line: string) => {
    if (line.trim() && !take(line.trim())) tell(`That is not it. The address starts with ${redirect_uri}?`);
  });
  const late = new Failure(`nobody logged in within ${LIMITS.mcpLoginMinutes} minutes. Run the command again.`);
  resources.adopt(setTimeout(() => callback.reject(late), LIMITS.mcpLoginMinutes * 60_000), clearTimeout);
  await client.finishMcpLogin(name, { callback_url: await callback.promise });
  tell(`Logged in to ${inline(name)}.`);
}

export async function logout(name: string, options: ServerOptions): Promise<void> {
  await connect(options).deleteMcpLogin(name);
  print(`Logged out of ${inline(name)}.`);
}

export async function status(options: ServerOptions & { json?: boolean }): Promise<void> {
  const { items } = await connect(options).mcpLogins();
  const rows = items.map(({ server, state, reason, logged_in_at }) => [
    inline(server),
    logged_in_at ? ago(logged_in_at) : "-",
    inline(state.replace("_", " ") + (reason ? `: ${reason}` : "")),
  ]);
  if (options.json) print(visibleJson(items, 2));
  else if (rows.length === 0) tell("No server under [mcp] in config.toml can have a login.");
  else print(table([["SERVER", "LOGIN", "STATE"], ...rows]));
}
