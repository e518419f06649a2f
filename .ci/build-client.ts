/**
 * Builds `holdpoint/client` and `holdpoint/ai-sdk` from src/client into dist/, or with `--check` says whether dist/ is
 * up to date. The result is committed, since an install from a git URL may run no scripts, and Node strips no types
 * under node_modules.
 */
import { globSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../", import.meta.url));
const NOTICE = "// Built from src/ by `deno task build`. Do not edit.\n";

/** The libraries that the client may use at run time. They are copied into the bundle, each with its licence. */
const LIBRARIES = ["eventsource-parser"];
/** The bundler names each library's file by its place in the cache, which differs between machines. */
const CACHED_FILE = /^\/\/ .*\/npm\/[^/]+\/((?:@[^/]+\/)?[^/]+)\/(\d.*)$/gm;

/** Texts, by their path under dist/. */
type Files = Map<string, string>;

async function deno(...args: string[]): Promise<string> {
  const options = { args, cwd: ROOT, env: { DENO_NO_PACKAGE_JSON: "1" } };
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), options).output();
  if (!success) throw new Error(`deno ${args[0]} failed:\n${new TextDecoder().decode(stderr)}`);
  return new TextDecoder().decode(stdout);
}

function readFiles(folder: string, pattern: string): Files {
  return new Map(globSync(pattern, { cwd: folder }).map((path) => [path, Deno.readTextFileSync(join(folder, path))]));
}

function licenceOf(library: string): string {
  const path = new URL("../LICENSE", import.meta.resolve(library));
  return `/*! ${library}\n\n${Deno.readTextFileSync(path)}*/\n`;
}

/** The client as one module that imports nothing. */
export async function bundleClient(entry = "src/client/mod.ts"): Promise<string> {
  const code = await deno("bundle", "--quiet", "--platform=browser", entry);
  return code.replace(CACHED_FILE, "// npm:$1@$2");
}

async function buildCode(entry?: string): Promise<string> {
  const code = await bundleClient(entry);
  for (const [, library] of code.matchAll(/^\/\/ npm:(.+?)@/gm)) {
    if (LIBRARIES.includes(library!)) continue;
    throw new Error(
      `The client would carry ${library}. From src/contract, import only types, or a file that does not import zod.`,
    );
  }
  return NOTICE + LIBRARIES.map(licenceOf).join("") + code;
}

/**
 * The contract's types are inferred from its schemas, which is why package.json names zod. It is an optional dependency
 * there, since Deno writes any other kind into deno.lock, which bin/holdpoint would then refuse as changed.
 */
async function buildTypes(): Promise<Files> {
  const folder = await Deno.makeTempDir();
  try {
    const sources = globSync(["src/client/*.ts", "src/contract/*.ts"], { cwd: ROOT }).sort();
    await deno("transpile", "--quiet", "--declaration", "--outdir", folder, ...sources);
    const files: Files = new Map();
    for (const [path, text] of readFiles(join(folder, "src"), "{client,contract}/**/*.d.ts")) {
      const portable = text.replace(/^\/\/\/ <amd-module .*\n/m, "").replace(/("\.\.?\/[^"]+)\.ts"/g, '$1.js"');
      files.set(join("types", path), NOTICE + portable);
    }
    return files;
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
}

/** Makes dist/ a package of its own, for an app that has no use for the server and its Deno. */
function buildManifest(): string {
  const { name, version, type, exports, peerDependencies, peerDependenciesMeta, optionalDependencies } = JSON.parse(
    Deno.readTextFileSync(join(ROOT, "package.json")),
  );
  const manifest = {
    name,
    version,
    description: "Holdpoint's client, without the server.",
    private: true,
    type,
    exports: { "./ai-sdk": exports["./ai-sdk"], "./client": exports["./client"] },
    dependencies: { zod: optionalDependencies.zod },
    peerDependencies,
    peerDependenciesMeta,
  };
  return `${JSON.stringify(manifest, null, 2).replaceAll("./dist/", "./")}\n`;
}

if (import.meta.main) {
  const dist = join(ROOT, "dist");
  const built: Files = new Map([
    ["client.js", await buildCode()],
    ["ai-sdk.js", await buildCode("src/client/ai-sdk.ts")],
    ["package.json", buildManifest()],
    ...await buildTypes(),
  ]);
  const committed = readFiles(dist, "**/*.{js,json,ts}");
  const stale = [...new Set([...built.keys(), ...committed.keys()])]
    .filter((path) => built.get(path) !== committed.get(path));
  if (Deno.args.includes("--check")) {
    for (const path of stale) console.error(`dist/${path} is out of date. Run "deno task build", and commit dist/.`);
    Deno.exit(stale.length > 0 ? 1 : 0);
  }
  for (const path of stale) {
    const text = built.get(path);
    await Deno.mkdir(dirname(join(dist, path)), { recursive: true });
    if (text === undefined) await Deno.remove(join(dist, path));
    else await Deno.writeTextFile(join(dist, path), text);
  }
}
