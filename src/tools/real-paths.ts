import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { credentialPaths } from "../policy/protected.ts";
import { realPath } from "./paths.ts";

/** Where `path` leads, or `path` itself if that cannot be found out. */
export function realPathOrSame(path: string): string {
  try {
    return realPath("/", path);
  } catch {
    return path;
  }
}

let credentials: string[] | undefined;

/** The real paths of this user's credentials, as they were when first needed. */
export function realCredentialPaths(): string[] {
  return credentials ??= [...new Set(credentialPaths(homedir()).map(realPathOrSame))];
}

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const OWN_CODE = [
  "main.ts",
  "src",
  "routes",
  "migrations",
  "bin",
  "node_modules",
  "deno.json",
  "deno.lock",
  "package.json",
];

/** Where Deno keeps our libraries, and our own code once compiled. */
function denoCache(): string {
  const usual = join(homedir(), Deno.build.os === "darwin" ? "Library/Caches" : ".cache");
  return resolve(Deno.env.get("DENO_DIR") || join(Deno.env.get("XDG_CACHE_HOME") || usual, "deno"));
}

let program: string[] | undefined;

/** The real paths of what the server is made of. It loads some of that while it runs, outside any sandbox. */
export function realProgramPaths(): string[] {
  return program ??= [...OWN_CODE.map((name) => join(ROOT, name)), denoCache(), Deno.execPath()].map(realPathOrSame);
}
