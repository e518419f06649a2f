import { z } from "zod";
import { invalid, validate } from "../contract/mod.ts";
import { editDistance } from "../support/text.ts";

/** Without case or punctuation, so that `sessionId`, `session-id` and `session_id[]` are alike. */
function letters(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, "");
}

function isNearMiss(given: string, known: string): boolean {
  const [typed, meant] = [letters(given.slice(0, 100)), letters(known)];
  const spellings = [meant, meant.replace(/id$/, "")];
  const isSwap = typed.length === meant.length && [...typed].sort().join() === [...meant].sort().join();
  return spellings.some((spelling) => editDistance(typed, spelling) <= (spelling.length > 5 || isSwap ? 2 : 1));
}

/**
 * Checks a query. An unknown parameter is ignored, as caches and proxies add their own, unless it is nearly a known one
 * that is absent: a mistyped filter would otherwise list everything.
 */
export function readQuery<T>(schema: z.ZodType<T>, query: Record<string, string | undefined>): T {
  const known = schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
  const absent = known.filter((name) => !Object.hasOwn(query, name));
  for (const given of Object.keys(query).filter((name) => !known.includes(name))) {
    const meant = absent.find((name) => isNearMiss(given, name));
    if (meant) throw invalid(given.slice(0, 100), `is not a parameter of this route. Did you mean ${meant}?`);
  }
  return validate(schema, query);
}
