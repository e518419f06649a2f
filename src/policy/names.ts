/** A tool's name as deny rules, ask rules and entries read it: in any case, with any separators or namespace. */
import { squashed, toolMeantBy } from "../config/tool-names.ts";
import { fitting } from "../support/wildcards.ts";

/** A single `_` or `-` sets off no namespace, or a rule for `refund` would also stop `get_refund`. */
const NAMESPACE = /_{2,}|-{2,}|[./:\\#@|]+/g;

/** The name itself, and what is left of it after each namespace. */
export function withoutNamespaces(name: string): string[] {
  const plain = name.normalize("NFKC");
  if (plain.search(NAMESPACE) < 0) return [plain];
  return [plain, ...plain.matchAll(NAMESPACE).map((found) => plain.slice(found.index + found[0].length))];
}

/** Its words with `_` between, once as they are separated and once also split at capitals. */
function worded(name: string): string[] {
  const join = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}*]+/gu, "_").replace(/^_|_$/g, "");
  return [join(name), join(name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, "_"))];
}

/** The spellings of a call's tool. */
export interface Spellings {
  given: string;
  squashed: string[];
  worded: string[];
}

export function spellingsOf(given: string): Spellings {
  const names = withoutNamespaces(given);
  return { given, squashed: names.map(squashed), worded: [...new Set(names.flatMap(worded))] };
}

/** A test of whether a rule with this name holds for a tool. */
export function namingWidely(name: string): (tool: Spellings) => boolean {
  const withoutMcp = /^mcp__([^*].*__.*)/.exec(name)?.[1];
  if (!name.includes("*")) {
    const wanted = [name, toolMeantBy(name), withoutMcp].flatMap((it) => it ? squashed(it) : []);
    return (tool) => tool.squashed.some((it) => wanted.includes(it));
  }
  const [asWritten, byWords] = [fitting(name), [...new Set(worded(name))].map(fitting)];
  // Without its separators, `mcp__git__*` would hold for `mcp__github__…` too.
  const bySquashed = /[_-]\*|\*[_-]/.test(name) ? () => false : fitting(squashed(name));
  const asGateway = withoutMcp ? fitting(withoutMcp.toLowerCase()) : () => false;
  return ({ given, squashed, worded }) =>
    asWritten(given) || byWords.some((test) => worded.some(test)) || squashed.some(bySquashed) ||
    asGateway(given.toLowerCase());
}
