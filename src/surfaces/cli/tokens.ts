import { allPages, type Client } from "../../client/mod.ts";
import type { CreatedToken, NewToken, Token } from "../../contract/mod.ts";
import { connect, type ServerOptions } from "./connect.ts";
import { Failure, usage } from "./failure.ts";
import { print, tell } from "./terminal/output.ts";
import { ago, brief, inline, table, visibleJson } from "./terminal/text.ts";

type Options = ServerOptions & { json?: boolean };

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function timeOf(given: string): string {
  const [, count, unit] = /^(\d{1,6})([smhd])$/.exec(given) ?? [];
  if (unit) return new Date(Date.now() + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS]).toISOString();
  if (/^\d{4}-\d\d-\d\d$/.test(given)) return `${given}T00:00:00Z`;
  if (/^\d{4}-\d\d-\d\dT/.test(given)) return given;
  throw usage("--expires takes a span such as 90d or 12h, a date, or a time such as 2030-01-31T12:00:00Z");
}

/** stdout is the token alone, so that a script can keep it. */
function showSecrets({ token, callback_secret }: CreatedToken): void {
  print(inline(token));
  if (callback_secret) tell(`Its callback secret, also shown only this once: ${inline(callback_secret)}`);
}

export async function create(
  given: string | undefined,
  options: Options & {
    name?: string;
    scope: NewToken["scope"];
    sessions?: boolean;
    person?: string;
    tool?: string[];
    mcp?: string[];
    expires?: string;
    callbackPrefix?: string;
  },
): Promise<void> {
  const name = given ?? options.name;
  if (!name?.trim()) throw usage("give the token a name, as in: holdpoint token create phone");
  const { scope, person, tool: tools, mcp: servers, callbackPrefix: callback_prefix } = options;
  const expires_at = options.expires === undefined ? undefined : timeOf(options.expires);
  const made = await connect(options).createToken({
    name,
    scope,
    person,
    tools,
    servers,
    sessions: options.sessions,
    callback_prefix,
    expires_at,
  });
  if (options.json) return void print(visibleJson(made, 2));
  tell(
    `Made ${inline(made.id)} (${brief(made.name)}, scope ${inline(made.scope)}). The token is shown only this once:`,
  );
  showSecrets(made);
}

export async function list(options: Options): Promise<void> {
  const client = connect(options);
  const all = await allPages((page) => client.tokens(page));
  const rows = all.map(({ id, name, scope, person, servers, created_at, last_used_at, expires_at }) => [
    inline(id),
    inline(scope),
    ago(created_at),
    last_used_at ? ago(last_used_at) : "never",
    inline(expires_at ? `${expires_at.slice(0, 16)}Z` : "never"),
    inline(person ?? "-"),
    scope === "gateway" ? brief(servers?.join(",") ?? "all") : "-",
    brief(name),
  ]);
  if (options.json) print(visibleJson(all, 2));
  else if (rows.length === 0) tell("There are no tokens besides the admin token.");
  else print(table([["ID", "SCOPE", "MADE", "USED", "EXPIRES", "PERSON", "SERVERS", "NAME"], ...rows]));
}

async function find(client: Client, idOrName: string): Promise<Token> {
  const all = await allPages((page) => client.tokens(page));
  const byId = all.filter(({ id }) => id === idOrName);
  const [token, ...others] = byId.length > 0 ? byId : all.filter(({ name }) => name === idOrName);
  if (!token) throw new Failure(`there is no token ${JSON.stringify(idOrName)}. See "holdpoint token list".`);
  if (others.length > 0) {
    throw usage(`several tokens have that name. Give one of: ${[token, ...others].map(({ id }) => id).join(", ")}`);
  }
  return token;
}

export async function rotate(idOrName: string, options: Options): Promise<void> {
  const client = connect(options);
  const made = await client.rotateToken((await find(client, idOrName)).id);
  if (options.json) return void print(visibleJson(made, 2));
  tell(`The old secret of ${inline(made.id)} (${brief(made.name)}) has ended. The new one is shown only this once:`);
  showSecrets(made);
}

export async function revoke(idOrName: string, options: Options): Promise<void> {
  const client = connect(options);
  const token = await find(client, idOrName);
  await client.revokeToken(token.id);
  print(`Revoked ${inline(token.id)} (${brief(token.name)}).`);
}
