/** Which file imports which, as Deno itself reads them: type-only, dynamic and JSDoc imports included. */
import { join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export interface Imports {
  /** Paths from the project's root. */
  files: string[];
  /** Everything else, as it is written. */
  packages: string[];
}

/** By path from the project's root. */
export type ImportGraph = Map<string, Imports>;

/** The part of `deno info --json` that is used. */
interface Module {
  specifier: string;
  error?: string;
  dependencies?: { specifier: string; code?: { specifier?: string }; type?: { specifier?: string } }[];
}

function* sourceFiles(root: string, folder: string): Generator<string> {
  for (const { name, isDirectory } of Deno.readDirSync(join(root, folder))) {
    if (isDirectory) yield* sourceFiles(root, join(folder, name));
    else if (/\.[cm]?[jt]sx?$/.test(name)) yield join(folder, name);
  }
}

/** `deno info` takes one entry point, so it is given a temporary one that imports every file. It loads no package. */
async function readModules(urls: string[]): Promise<Module[]> {
  const entry = await Deno.makeTempFile({ suffix: ".ts" });
  try {
    await Deno.writeTextFile(entry, urls.map((url) => `import ${JSON.stringify(url)};\n`).join(""));
    const args = ["info", "--json", "--no-config", "--no-lock", "--no-npm", "--no-remote", entry];
    const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), { args }).output();
    if (!success) throw new Error(`deno info failed: ${new TextDecoder().decode(stderr)}`);
    return JSON.parse(new TextDecoder().decode(stdout)).modules;
  } finally {
    await Deno.remove(entry);
  }
}

function importsOf(root: string, module: Module): Imports {
  if (module.error) throw new Error(`The imports of ${module.specifier} cannot be read: ${module.error}`);
  const imports: Imports = { files: [], packages: [] };
  for (const { specifier, code, type } of module.dependencies ?? []) {
    const url = code?.specifier ?? type?.specifier;
    if (url?.startsWith("file:")) imports.files.push(relative(root, fileURLToPath(url)));
    else imports.packages.push(specifier);
  }
  return imports;
}

/** The imports of every source file in `folders`, whether or not anything imports it. */
export async function readImportGraph(root: string, folders: string[]): Promise<ImportGraph> {
  const paths = folders.flatMap((folder) => [...sourceFiles(root, folder)]).sort();
  const urlOf = (path: string): string => pathToFileURL(resolve(root, path)).href;
  const modules = new Map((await readModules(paths.map(urlOf))).map((module) => [module.specifier, module]));
  return new Map(paths.map((path) => [path, importsOf(root, modules.get(urlOf(path))!)]));
}

function shortestLoopThrough(graph: ImportGraph, start: string): string[] | null {
  // A Map's iterator also visits what is added meanwhile, which makes this a breadth-first search.
  const routes = new Map([[start, [start]]]);
  for (const [file, route] of routes) {
    for (const next of graph.get(file)?.files ?? []) {
      if (next === start) return route;
      if (!routes.has(next)) routes.set(next, [...route, next]);
    }
  }
  return null;
}

/** The shortest loop through each file that is in one. A loop is given once, and ends with the file that it began with. */
export function findLoops(graph: ImportGraph): string[][] {
  const loops = new Map<string, string[]>();
  for (const file of graph.keys()) {
    const loop = shortestLoopThrough(graph, file);
    if (!loop) continue;
    const members = loop.toSorted().join();
    if (!loops.has(members)) loops.set(members, [...loop, file]);
  }
  return [...loops.values()];
}
