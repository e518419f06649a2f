import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * Serves the page's files as they are, its libraries straight from their npm packages, and what it shares with other
 * clients with its types stripped. This module is loaded on the first visit, so restart `serve` to see a change.
 *
 * In the page, `state/` follows the API, `views/` and `cards/` draw with Preact, and `text/` makes outside text safe to
 * show. What a card says and offers comes from `src/contract/cards`, as it does in the terminal and in editors.
 */

const FOLDER = fileURLToPath(new URL("../surfaces/web/page", import.meta.url));
const SOURCE_FOLDER = fileURLToPath(new URL("..", import.meta.url));

const CARDS_PATH = "/web/card-descriptions";

/** The single files that the page imports, by the names in its deno.json. */
const SHARED = {
  "holdpoint/clock": "support/clock.ts",
  "holdpoint/frames": "client/frames.ts",
  "holdpoint/mcp-clients": "contract/mcp-clients.ts",
  "holdpoint/problem": "contract/problem-error.ts",
  "holdpoint/transport": "client/transport.ts",
};

/** Each is one ES module. They are imported because Deno may download a package only once something does that. */
const LIBRARIES = {
  "preact": await import("preact"),
  "preact/hooks": await import("preact/hooks"),
  "marked": await import("marked"),
  "uqr": await import("uqr"),
};

/** This library is several modules, so its folder is served. */
const PARSER_PATH = "/web/lib/eventsource-parser";
await import("eventsource-parser");

const TYPES: Record<string, string> = {
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".ts": "text/javascript; charset=utf-8",
  ".webmanifest": "application/manifest+json",
};

interface Asset {
  body: Uint8Array<ArrayBuffer>;
  type: string;
  etag: string;
}

function digest(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("base64");
}

function asset(content: string | Uint8Array, type: string): Asset {
  const body = typeof content === "string" ? new TextEncoder().encode(content) : new Uint8Array(content);
  return { body, type, etag: `"${digest(body)}"` };
}

const libraryPath = (name: string): string => `/web/lib/${name.replace("/", "-")}.js`;

/** The URL path and the path on disk of each file in `folder` that the page can use. */
function filesIn(folder: string, urlPath: string): [string, string][] {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => extname(name) in TYPES);
  return names.map((name) => [`${urlPath}/${name.replaceAll("\\", "/")}`, join(folder, name)]);
}

function contentOf(file: string): string | Uint8Array {
  return extname(file) === ".ts" ? stripTypeScriptTypes(readFileSync(file, "utf8")) : readFileSync(file);
}

/** By URL path. Only what is listed here is ever served, so no path from a request reaches the disk. */
const files = new Map<string, string>([
  ...filesIn(FOLDER, "/web"),
  ...filesIn(join(SOURCE_FOLDER, "contract/cards"), CARDS_PATH),
  ...filesIn(fileURLToPath(new URL(".", import.meta.resolve("eventsource-parser"))), PARSER_PATH)
    .filter(([path]) => path.endsWith(".js")),
  ...[...Object.values(SHARED), "contract/headers.ts", "contract/limits.ts"].map((path) =>
    [`/web/${path}`, join(SOURCE_FOLDER, path)] as const
  ),
  ...Object.keys(LIBRARIES).map((name) => [libraryPath(name), fileURLToPath(import.meta.resolve(name))] as const),
  // A service worker's reach is the folder that it is served from.
  ["/sw.js", fileURLToPath(new URL("../surfaces/web/worker/sw.js", import.meta.url))],
]);

/** URLs are relative, so that a proxy may put the server under a path. */
const importMap = JSON.stringify({
  imports: {
    ...Object.fromEntries(Object.keys(LIBRARIES).map((name) => [name, `.${libraryPath(name)}`])),
    "eventsource-parser": `.${PARSER_PATH}/index.js`,
    "holdpoint/cards": `.${CARDS_PATH}/mod.ts`,
    ...Object.fromEntries(Object.entries(SHARED).map(([name, path]) => [name, `./web/${path}`])),
  },
});

const POLICY = [
  "default-src 'none'",
  `script-src 'self' 'sha256-${digest(importMap)}'`,
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "manifest-src 'self'",
  "worker-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

function indexPage(): string {
  // Naming every module up front saves a round trip for each level of imports.
  const preloads = [...files.keys()].filter((path) => path.startsWith("/web/") && /\.[jt]s$/.test(path))
    .map((path) => `<link rel="modulepreload" href=".${path}">`);
  const modules = [`<script type="importmap">${importMap}</script>`, ...preloads].join("\n");
  return readFileSync(join(FOLDER, "index.html"), "utf8").replace("<!-- modules -->", modules);
}

const assets = new Map([["/", asset(indexPage(), "text/html; charset=utf-8")]]);

/** Gives undefined for a path that is not the page's. */
export function serveAsset(path: string, ifNoneMatch: string | undefined): Response | undefined {
  const file = files.get(path);
  if (file && !assets.has(path)) assets.set(path, asset(contentOf(file), TYPES[extname(path)]!));
  const found = assets.get(path);
  if (!found) return undefined;
  const fresh = ifNoneMatch?.includes(found.etag);
  return new Response(fresh ? null : found.body, {
    status: fresh ? 304 : 200,
    headers: {
      "Content-Type": found.type,
      "ETag": found.etag,
      "Cache-Control": "no-cache",
      "Content-Security-Policy": POLICY,
      "Cross-Origin-Opener-Policy": "same-origin",
      "Referrer-Policy": "same-origin",
      "X-Content-Type-Options": "nosniff",
    },
  });
}
