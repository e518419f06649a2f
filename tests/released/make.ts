/**
 * Adds to documented.txt the names that this checkout offers and its user docs show. Run it for each release:
 *
 *     deno run -A --no-check tests/released/make.ts
 */
import { join } from "node:path";
import { ROOT, textOf } from "../support/files.ts";
import { documentedNames, offeredNames } from "./names.ts";

const pages = [...Deno.readDirSync(join(ROOT, "docs"))].map(({ name }) => `docs/${name}`)
  .filter((page) => page.endsWith(".md") && page !== "docs/architecture.md");
const code = ["README.md", ...pages].flatMap((page) => textOf(ROOT, page).match(/```[^]*?```|`[^`]+`/g) ?? []);
const shown = new Set(code.join(" ").match(/[\w-]+/g));
const isShown = (name: string) => name.match(/[\w-]+/g)?.every((word) => shown.has(word));

const earlier = documentedNames();
const lines = Object.entries(await offeredNames()).flatMap(([where, names]) => {
  const documented = [...new Set(names)].filter((name) => isShown(name) || earlier[where]?.includes(name)).sort();
  return documented.length > 0 ? `${where}: ${documented.join(", ")}\n` : [];
});
Deno.writeTextFileSync(join(import.meta.dirname!, "documented.txt"), lines.join(""));
