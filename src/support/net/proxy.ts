const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
const LOOPBACK = "localhost,127.0.0.0/8,0.0.0.0,::1,::,::ffff:127.0.0.0/104";
const LOOPBACK_HOST = /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/;

/** Whether `url` names this machine. */
export function isLoopback(url: string | URL): boolean {
  return LOOPBACK_HOST.test(URL.parse(url)?.hostname ?? "");
}

/** Null where no proxy is set. The typed client also runs without leave to read the environment. */
function makeDirectClient(): Deno.HttpClient | null {
  if (Deno.permissions.querySync({ name: "env" }).state !== "granted") return null;
  if (!PROXY_VARIABLES.some((name) => Deno.env.get(name))) return null;
  // A client has no option for this, but reads the variable as it is made. Commands must get the user's own value.
  const before = Deno.env.get("NO_PROXY");
  Deno.env.set("NO_PROXY", [LOOPBACK, before ?? Deno.env.get("no_proxy")].filter(Boolean).join(","));
  try {
    return Deno.createHttpClient({});
  } finally {
    if (before === undefined) Deno.env.delete("NO_PROXY");
    else Deno.env.set("NO_PROXY", before);
  }
}

let directClient: Deno.HttpClient | null | undefined;

/**
 * The client for `url`, or null for the runtime's own. Deno's would send even a request for loopback, and its key, to a
 * proxy. The typed client also runs in Node and in browsers.
 */
export function clientFor(url: string | URL): Deno.HttpClient | null {
  if (typeof Deno === "undefined" || directClient === null || !isLoopback(url)) return null;
  return directClient ??= makeDirectClient();
}
