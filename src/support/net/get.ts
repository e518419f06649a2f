import { once } from "node:events";
import { type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { isIP } from "node:net";
import { pipeline, type Readable } from "node:stream";
import { connect as secure } from "node:tls";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { LIMITS, siteOf, VERSION } from "../../contract/mod.ts";
import { hostOf } from "./addresses.ts";
import { dial } from "./dial.ts";
import { readAtMost } from "./read.ts";

export interface Page {
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Uint8Array;
  /** Whether the body was longer than the limit. */
  cut: boolean;
}

function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers["content-encoding"] ?? "";
  if (encoding === "br") return pipeline(response, createBrotliDecompress(), () => {});
  if (/gzip|deflate/.test(encoding)) return pipeline(response, createUnzip(), () => {});
  return response;
}

/** One GET, with no redirect followed. `fetch` would not do: it resolves the name again after it was checked. */
export async function get(url: URL, privateSites: string[], signal: AbortSignal): Promise<Page> {
  const site = siteOf(url);
  const host = hostOf(site);
  const raw = await dial(site, privateSites, signal);
  const socket = url.protocol === "http:" ? raw : secure({ socket: raw, host, ...!isIP(host) && { servername: host } });
  const headers = {
    Host: url.host,
    "User-Agent": `holdpoint/${VERSION}`,
    Accept: "text/markdown, text/html;q=0.9, */*;q=0.8",
    "Accept-Encoding": "gzip, br",
  };
  const sent = request({ createConnection: () => socket, path: url.pathname + url.search, headers, signal });
  try {
    const [response] = await once(sent.on("error", () => {}).end(), "response", { signal }) as [IncomingMessage];
    const status = response.statusCode!;
    const body = status >= 300 && status < 400 ? [] : decompressed(response);
    return { status, headers: response.headers, ...await readAtMost(body, LIMITS.fetchBytes) };
  } finally {
    sent.destroy();
    socket.destroy();
  }
}
