import { allPages } from "../../client/mod.ts";
import type { TokenScope } from "../../contract/mod.ts";
import { connect, type ServerOptions } from "./connect.ts";
import { Failure, usage } from "./failure.ts";
import { print, tell } from "./terminal/output.ts";
import { ago, brief, inline, table, visibleJson } from "./terminal/text.ts";

type Options = ServerOptions & { json?: boolean };

/** stdout is the token alone, so that a script can keep it. */
export async function create(
  given: string | undefined,
  options: Options & { name?: string; scope: TokenScope; person?: string; tool?: string[]; mcp?: string[] },
): Promise<void> {
  const name = given ?? options.name;
  if (!name?.trim()) throw usage("give the token a name, as in: holdpoint token create phone");
  const { scope, person, tool: tools, mcp: servers } = options;
  const made = await connect(options).createToken({ name, scope, person, tools, servers });
  if (options.json) return void print(visibleJson(made, 2));
  tell(
    `Made ${inline(made.id)} (${brief(made.name)}, scope ${inline(made.scope)}). The token is shown only this once:`,
  );
  print(inline(made.token));
}

export async function list(options: Options): Promise<void> {
  const client = connect(options);
  const all = await allPages((page) => client.tokens(page));
  const rows = all.map(({ id, name, scope, person, servers, created_at, last_used_at }) => [
    inline(id),
    inline(scope),
    ago(created_at),
    last_used_at ? ago(last_used_at) : "never",
    inline(person ?? "-"),
    scope === "gateway" ? brief(servers?.join(",") ?? "all") : "-",
    brief(name),
  ]);
  if (options.json) print(visibleJson(all, 2));
  else if (rows.length === 0) tell("There are no tokens besides the admin token.");
  else print(table([["ID", "SCOPE", "MADE", "USED", "PERSON", "SERVERS", "NAME"], ...rows]));
}

export async function revoke(idOrName: string, options: Options): Promise<void> {
  const client = connect(options);
  const all = await allPages((page) => client.tokens(page));
  const byId = all.filter(({ id }) => id === idOrName);
  const [token, ...others] = byId.length > 0 ? byId : all.filter(({ name }) => name === idOrName);
  if (!token) throw new Failure(`there is no token ${JSON.stringify(idOrName)}. See "holdpoint token list".`);
  if (others.length > 0) {
    throw usage(`several tokens have that name. Give one of: ${[token, ...others].map(({ id }) => id).join(", ")}`);
  }
  await client.revokeToken(token.id);
  print(`Revoked ${inline(token.id)} (${brief(token.name)}).`);
}
