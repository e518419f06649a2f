/** Checks the layout that "Layers" in docs/architecture.md describes. Run it in the project's root. */
import { join } from "node:path";
import { findLoops, type Imports, readImportGraph } from "./import-graph.ts";

const SOURCE_FOLDERS = ["src", "routes", "migrations"];
const MOST_FOLDERS = 16;

/** What `surfaces` may import, besides itself and SERVER_ENTRY_POINTS. */
const OPEN_TO_SURFACES = ["client", "config", "support", "contract"];
/** The files that start a server, or that a command runs in place of one. */
const SERVER_ENTRY_POINTS = ["serve", "runtime", "backup", "checkup"].map((name) => `src/server/${name}.ts`);

const SQL_FOLDERS = ["store", "migrations"];
const SQL_PACKAGE = /^(npm:)?(kysely|libsql|@libsql\/[^/@]+|pg|node:sqlite)([/@]|$)/;
/** A query can be built on a `Db` that was passed in, with no import to show for it. */
const QUERY_BUILDER_CALL = /\.(selectFrom|selectNoFrom|insertInto|replaceInto|mergeInto|updateTable|deleteFrom)\(/;

/** Each folder's row in the table, counted from the top. */
type Rows = Map<string, number>;

function readRows(root: string): Rows {
  const page = Deno.readTextFileSync(join(root, "docs/architecture.md"));
  const section = page.split(/^## /m).find((it) => it.startsWith("Layers\n"));
  if (!section) throw new Error('docs/architecture.md has no section "## Layers".');
  const firstCells = section.match(/^\| `[^|]+/gm) ?? [];
  const rows: Rows = new Map();
  for (const [row, cell] of firstCells.entries()) {
    for (const [, folder] of cell.matchAll(/`([^`]+)`/g)) rows.set(folder!, row);
  }
  return rows;
}

function folderOf(path: string): string {
  return path.replace(/^src\//, "").split("/")[0]!;
}

function folderCountFaults(root: string): string[] {
  const count = [...Deno.readDirSync(join(root, "src"))].filter((entry) => entry.isDirectory).length;
  return count > MOST_FOLDERS ? [`src has ${count} folders, and may have ${MOST_FOLDERS}`] : [];
}

function whyForbidden(rows: Rows, importer: string, imported: string): string | null {
  const from = folderOf(importer);
  const to = folderOf(imported);
  if (from === to || (from === "store" && to === "migrations")) return null;
  if (!rows.has(to)) return `${to} is not in the table of layers`;
  if (rows.get(to)! <= rows.get(from)!) return `${to} is not below ${from}`;
  if (from === "surfaces" && !OPEN_TO_SURFACES.includes(to) && !SERVER_ENTRY_POINTS.includes(imported)) {
    return `surfaces must reach ${to} through the API`;
  }
  return null;
}

function layerFaults(rows: Rows, path: string, { files }: Imports): string[] {
  if (!rows.has(folderOf(path))) return [`${path}: its folder is not in the table of layers`];
  return files.flatMap((imported) => {
    const reason = whyForbidden(rows, path, imported);
    return reason ? [`${path} imports ${imported}: ${reason}`] : [];
  });
}

function sqlFaults(root: string, path: string, { packages }: Imports): string[] {
  if (SQL_FOLDERS.includes(folderOf(path))) return [];
  const uses = packages.filter((name) => SQL_PACKAGE.test(name)).map((name) => `imports ${name}`);
  if (QUERY_BUILDER_CALL.test(Deno.readTextFileSync(join(root, path)))) uses.push("builds a query");
  return uses.map((use) => `${path} ${use}: SQL belongs in store`);
}

/** One line for each fault of the project in `root`. */
export async function layoutFaults(root: string): Promise<string[]> {
  const rows = readRows(root);
  const graph = await readImportGraph(root, SOURCE_FOLDERS);
  const faults = folderCountFaults(root);
  for (const [path, imports] of graph) {
    faults.push(...layerFaults(rows, path, imports), ...sqlFaults(root, path, imports));
  }
  for (const loop of findLoops(graph)) faults.push(`import loop: ${loop.join(" -> ")}`);
  return faults;
}

if (import.meta.main) {
  const faults = await layoutFaults(Deno.cwd());
  for (const fault of faults) console.error(fault);
  Deno.exit(faults.length > 0 ? 1 : 0);
}
