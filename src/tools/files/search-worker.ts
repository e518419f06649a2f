import { LIMITS } from "../../contract/mod.ts";
import { redacted } from "../../support/text.ts";
import { looksBinary, readBytes } from "./file-content.ts";

/** Matching has a thread of its own, so that a pattern that backtracks for ever can be stopped and holds up no turn. */

export interface Search {
  pattern: string;
  paths: string[];
  /** Taken out before matching, so that neither a pattern nor a cut line gives part of one away. */
  secrets: string[];
}

export interface Match {
  path: string;
  line: number;
  text: string;
}

const CONTEXT_CHARS = 200;

async function search({ pattern, paths, secrets }: Search): Promise<Match[]> {
  const expression = new RegExp(pattern.replace(/^\(\?i\)/, ""), pattern.startsWith("(?i)") ? "i" : "");
  const matches: Match[] = [];
  for (const path of paths) {
    const bytes = await readBytes(path).catch(() => null);
    if (!bytes || looksBinary(bytes)) continue;
    for (const [at, line] of redacted(new TextDecoder().decode(bytes), secrets).split(/\r?\n/).entries()) {
      const index = line.search(expression);
      if (index < 0) continue;
      const text = line.slice(Math.max(0, index - CONTEXT_CHARS), index + CONTEXT_CHARS).toWellFormed();
      if (matches.push({ path, line: at + 1, text }) > LIMITS.searchMatches) return matches;
    }
  }
  return matches;
}

const port = self as unknown as { onmessage(event: MessageEvent<Search>): void; postMessage(matches: Match[]): void };
port.onmessage = async ({ data }) => port.postMessage(await search(data));
