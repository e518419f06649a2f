import { z } from "zod";
import { LIMITS, McpServer, McpServerName } from "../contract/mod.ts";
import type { Environment } from "./providers.ts";

const SECRET_NAME = /token|secret|key|passw|auth|credential|cookie|(^|_)(pat|dsn)$/i;
/** `${NAME}` or `${NAME:-default}`. With `$$` in front it stands for itself. */
const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

const isHttpUrl = (url: string): boolean => /^https?:$/.test(URL.parse(url)?.protocol ?? "");
const UrlWithVariables = z.string().refine((url) => url.includes("${") || isHttpUrl(url), "must be an http(s) URL");

const OAuthSettings = z.strictObject({
  client_id: z.string().min(1).optional(),
  client_secret: z.string().min(1).optional(),
  scope: z.string().min(1).optional(),
}).refine(({ client_id, client_secret }) => client_id || !client_secret, "needs a client_id with its client_secret");
type OAuthSettings = z.infer<typeof OAuthSettings>;

/** Whether a server of config.toml can have an OAuth login. */
export function mayLogIn({ url, headers = {} }: McpServer): boolean {
  return Boolean(url) && !Object.keys(headers).some((name) => /^authorization$/i.test(name));
}

/** `[mcp]` in config.toml. */
export const ConfiguredServers = z.record(
  McpServerName,
  McpServer.safeExtend({
    url: UrlWithVariables.optional(),
    members: z.boolean().optional(),
    oauth: OAuthSettings.optional(),
  })
    .refine((server) => !server.oauth || mayLogIn(server), {
      path: ["oauth"],
      error: "is only for a server with a url and no Authorization header",
    })
    .refine(({ members, url }) => !members || url, {
      path: ["members"],
      error: "is only for a server with a url: a command would run as the server, in a member's folder",
    }),
);

/** An MCP server's settings as they are used, with all that is secret in them. */
export interface ResolvedServer {
  settings: McpServer;
  oauth?: OAuthSettings;
  secrets: string[];
  /** The environment variables that secrets were taken from. */
  secretVariables: string[];
  /** Why the server must not be started. */
  fault?: string;
}

/** Passwords in URLs, and the values that are secret going by their names. */
function writtenSecrets({ env = {}, headers = {}, args = [], url = "" }: McpServer): string[] {
  const query = URL.parse(url)?.searchParams ?? [];
  const named = [...Object.entries(env), ...Object.entries(headers), ...query]
    .filter(([name]) => SECRET_NAME.test(name)).map(([, value]) => value.replace(/^(Bearer|Basic|Token) +/i, ""));
  return [...named, ...[url, ...args, ...Object.values(env)].flatMap((value) => URL.parse(value)?.password || [])];
}

/** A session's own server. Its variables are not expanded, or any client could have our keys sent to its own URL. */
export function sessionServer(settings: McpServer): ResolvedServer {
  const secrets = [...new Set(writtenSecrets(settings))];
  if (secrets.length <= LIMITS.mcpSecrets) return { settings, secrets, secretVariables: [] };
  // Each secret costs a search of all that the server says.
  const fault =
    `its settings hold more than the limit of ${LIMITS.mcpSecrets} secrets. Give it only those that it needs`;
  return { settings, secrets: [], secretVariables: [], fault };
}

function isShellScript({ command = "", args = [] }: McpServer, index: number): boolean {
  return /(^|\/)(ba|da|z|k)?sh$/.test(command) && /^-[a-z]*c$/.test(args[index - 1] ?? "");
}

/** A server of config.toml, with its variables expanded from `environment`. */
export function configuredServer(
  { oauth: writtenOAuth, ...written }: McpServer & { oauth?: OAuthSettings },
  environment: Environment,
): ResolvedServer {
  const unset = new Set<string>();
  const secrets = new Map<string, string>();
  const expand = (text: string, secret = false, leave: object = {}): string =>
    text.replace(VARIABLE, (whole, escaped: string, name: string, fallback?: string) => {
      if (escaped) return whole.slice(1);
      if (Object.hasOwn(leave, name)) return whole;
      const value = Object.hasOwn(environment, name) ? environment[name]?.trim() : undefined;
      if (value && (secret || SECRET_NAME.test(name))) secrets.set(name, value);
      if (value === undefined && fallback === undefined) unset.add(name);
      return value || (fallback ?? "");
    });
  const expandAll = (values: Record<string, string>, secret: (name: string) => boolean): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expand(value, secret(name))]));

  const { command, args, cwd, env, url, headers } = written;
  const settings: McpServer = {
    ...written,
    command: command && expand(command),
    // A shell expands its own script, and programs such as mcp-remote expand the variables that `env` gives them.
    args: args?.map((arg, index) =>
      isShellScript(written, index) ? arg : expand(arg, SECRET_NAME.test(args[index - 1] ?? ""), env)
    ),
    cwd: cwd && expand(cwd),
    env: env && expandAll(env, (name) => SECRET_NAME.test(name)),
    url: url && expand(url),
    headers: headers && expandAll(headers, () => true),
  };
  const oauth: OAuthSettings | undefined = writtenOAuth && expandAll(writtenOAuth, (name) => name === "client_secret");

  let fault: string | undefined;
  if (unset.size > 0) fault = `it needs ${[...unset].join(" and ")} to be set in Holdpoint's environment`;
  else if (url && !isHttpUrl(settings.url!)) fault = `${url} does not expand to an http(s) URL`;
  else if (command && !settings.command) fault = `${command} expands to nothing`;
  return {
    settings,
    oauth,
    secrets: [...secrets.values(), ...writtenSecrets(settings), ...oauth?.client_secret ? [oauth.client_secret] : []],
    secretVariables: [...secrets.keys()],
    fault,
  };
}
