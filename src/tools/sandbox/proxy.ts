import { Buffer } from "node:buffer";
import type { Duplex } from "node:stream";
import { LIMITS, siteOf } from "../../contract/mod.ts";
import { messageOf } from "../../support/log.ts";
import { listenIn } from "./socket.ts";

export interface Gate {
  /** The sites that may be reached now. Asked for each connection, so a revoked site is closed at once. */
  sites(): Promise<string[]>;
  /** Sites that may have a private address. */
  privateSites: string[];
  blocked(site: string): void;
}

/** What a client wants: a site, and for plain HTTP the head to send there. */
export function readRequest(head: string): { site: string; forward: string | null } | null {
  const [first, ...headers] = head.split("\r\n");
  const [, method, target, version] = /^([A-Z-]+) (\S+) (HTTP\/1\.[01])$/.exec(first!) ?? [];
  const tunnel = method === "CONNECT";
  const url = URL.parse(tunnel ? `https://${target}` : target ?? "");
  if (!url || url.hostname.length > 254 || (!tunnel && url.protocol !== "http:")) return null;
  if (tunnel) return { site: siteOf(url), forward: null };
  // One request a connection: a client would send its next, perhaps for another site, down the same one.
  const upgrade = headers.some((line) => /^upgrade:/i.test(line));
  const kept = headers.filter((line) => !/^(host|connection|keep-alive|proxy-[\w-]+):/i.test(line));
  const own = [`Host: ${url.host}`, `Connection: ${upgrade ? "upgrade" : "close"}`];
  const lines = [`${method} ${url.pathname}${url.search} ${version}`, ...own, ...kept];
  return { site: siteOf(url), forward: `${lines.join("\r\n")}\r\n\r\n` };
}

/** Reads up to the blank line, and leaves the socket paused with the rest unread. */
function readHead(client: Duplex): Promise<{ head: string; rest: Buffer } | null> {
  return new Promise((resolve) => {
    let seen = Buffer.alloc(0);
    const take = (bytes: Buffer): void => {
      // Only what is new is searched, or a head sent a byte at a time would be searched over and over.
      const from = Math.max(0, seen.length - 3);
      seen = Buffer.concat([seen, bytes]);
      const end = seen.indexOf("\r\n\r\n", from);
      if (end < 0 && seen.length <= LIMITS.proxyHeadBytes) return;
      client.off("data", take).pause();
      resolve(end < 0 ? null : { head: seen.toString("latin1", 0, end), rest: seen.subarray(end + 4) });
    };
    client.on("data", take).once("end", () => resolve(null)).once("close", () => resolve(null));
  });
}

function refuse(client: Duplex, status: string, why: string): void {
  const body = `Holdpoint's sandbox: ${why}\n`;
  const headers = `Content-Type: text/plain\r\nContent-Length: ${Buffer.byteLength(body)}\r\nConnection: close`;
  client.resume().end(`HTTP/1.1 ${status}\r\n${headers}\r\n\r\n${body}`);
}

async function serve(client: Duplex, gate: Gate, signal: AbortSignal): Promise<void> {
  const read = await readHead(client);
  const request = read && readRequest(read.head);
  if (!request) return refuse(client, "400 Bad Request", "this is not a request for an HTTP proxy.");
  const { site, forward } = request;
  if (!(await gate.sites()).includes(site)) {
    gate.blocked(site);
    return refuse(client, "403 Forbidden", `${site} is blocked, as it is not one of this session's sites.`);
  }
  // A person who granted localhost:PORT meant this machine. Any other name could be made to lead here.
  const privateSites = site.startsWith("localhost:") ? [site] : gate.privateSites;
  const upstream = await (await import("../../support/net/dial.ts")).dial(site, privateSites, signal);
  if (forward === null) client.write("HTTP/1.1 200 OK\r\n\r\n");
  upstream.write(Buffer.concat([Buffer.from(forward ?? "", "latin1"), read.rest]));
  upstream.on("error", () => client.destroy());
  client.pipe(upstream).pipe(client);
}

/** An HTTP proxy for one command, on a socket in `folder`. */
export function openProxy(folder: string, gate: Gate): Disposable {
  const clients = new Set<Duplex>();
  const listener = listenIn(folder, (client) => {
    const gone = new AbortController();
    client.on("error", () => client.destroy()).on("close", () => {
      clients.delete(client);
      gone.abort();
    });
    if (clients.add(client).size > LIMITS.proxyConnections) return void client.destroy();
    serve(client, gate, gone.signal).catch((error) =>
      refuse(client, error.name === "PrivateAddress" ? "403 Forbidden" : "502 Bad Gateway", messageOf(error))
    );
  });
  return {
    [Symbol.dispose](): void {
      for (const client of clients) client.destroy();
      listener[Symbol.dispose]();
    },
  };
}
