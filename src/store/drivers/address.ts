import { DatabaseUnavailable } from "../database.ts";

/** A `--db` value that names a server. */
export interface ServerAddress {
  kind: "postgres" | "libsql";
  /** With its secrets. */
  url: string;
  /** Without them, for messages. */
  label: string;
  /** Each way in which a secret of it may be spelt. */
  secrets: string[];
}

const SECRET_PARAMETERS = ["password", "authToken"];

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Throws a DatabaseUnavailable that does not repeat the value, since it may hold a password. */
export function serverAddress(given: string): ServerAddress {
  const text = given.trim();
  const scheme = text.split(":")[0]!.toLowerCase();
  const kind = /^postgres(ql)?$/.test(scheme) ? "postgres" : /^(libsql|https?|wss?)$/.test(scheme) ? "libsql" : null;
  if (!kind) {
    throw new DatabaseUnavailable(`A database URL cannot begin with ${scheme}: (use file:, libsql:// or postgres://).`);
  }
  // postgres://user@/name?host=/run/postgresql names a socket, and has no host of its own.
  const url = URL.parse(text.replace("@/", "@localhost/"));
  if (!url || text.includes("#") || url.pathname.includes("@") || /^[^=]*@/.test(url.search)) {
    throw new DatabaseUnavailable(
      "The database URL cannot be read. In a password, write # as %23, / as %2F and ? as %3F.",
    );
  }
  const secrets = [url.password, decoded(url.password), ...SECRET_PARAMETERS.map((it) => url.searchParams.get(it))];
  return {
    kind,
    url: text,
    label: `${url.searchParams.get("host") ?? url.host}${url.pathname.replace(/\/$/, "")}`,
    secrets: secrets.filter((secret): secret is string => Boolean(secret)),
  };
}
