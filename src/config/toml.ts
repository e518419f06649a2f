import { parse, TomlError } from "smol-toml";
import { z } from "zod";
import { fieldName, plainErrors, valueAt } from "../contract/mod.ts";
import { nearest } from "../support/text.ts";
import { SettingsError } from "./file.ts";
import { normalizeSpaces, quotesHint } from "./pasted.ts";

type Path = readonly PropertyKey[];

/**
 * The line that defines `path` or, if that is absent, its nearest parent. The parser keeps no positions, so this
 * bisects for the shortest prefix of the file that has the value.
 */
function lineOf(text: string, document: unknown, path: Path): number {
  while (path.length > 0 && valueAt(document, path) === undefined) path = path.slice(0, -1);
  const lines = text.split("\n");
  /** The first prefix of at least `count` lines that parses, as it is or with its last list closed. */
  const parsedFrom = (count: number): unknown => {
    for (let end = count; end < lines.length; end++) {
      for (const closing of ["", "\n]"]) {
        try {
          return parse(lines.slice(0, end).join("\n") + closing);
        } catch { /* Take one more line. */ }
      }
    }
    return document;
  };
  let [linesWithout, linesWith] = [0, lines.length];
  while (linesWith - linesWithout > 1) {
    const middle = (linesWithout + linesWith) >>> 1;
    if (valueAt(parsedFrom(middle), path) === undefined) linesWithout = middle;
    else linesWith = middle;
  }
  return linesWith;
}

/** The keys that the table at `path` may have. */
function keysAt(schema: z.core.$ZodType, path: Path): string[] {
  if (schema instanceof z.ZodPipe) return keysAt(schema.in instanceof z.ZodTransform ? schema.out : schema.in, path);
  if ("innerType" in schema._zod.def) return keysAt(schema._zod.def.innerType as z.core.$ZodType, path);
  const [key, ...rest] = path;
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, rest);
  if (!(schema instanceof z.ZodObject)) return [];
  return key === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[key as string], rest);
}

function explain(schema: z.ZodType, document: unknown, issue: z.core.$ZodIssue): [Path, string][] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => {
      const known = keysAt(schema, issue.path);
      const misplaced = issue.path.length > 0 && keysAt(schema, []).includes(key);
      const hint = misplaced ? "It belongs above the first [table]." : `Did you mean ${nearest(key, known)}?`;
      return [[...issue.path, key], `is not a setting. ${hint}`];
    });
  }
  const value = valueAt(document, issue.path);
  if (issue.code === "invalid_value" && value !== undefined) {
    const choices = issue.values.map(String);
    const hint = `Did you mean "${nearest(String(value), choices)}"? The choices are ${choices.join(", ")}.`;
    return [[issue.path, `cannot be ${JSON.stringify(value)}. ${hint}`]];
  }
  if (issue.code === "invalid_type" && value !== undefined) {
    const kinds: Record<string, string> = {
      array: typeof value === "object"
        ? `a list. Head each of its tables [[${fieldName(issue.path)}]]`
        : "a list in [brackets]",
      boolean: "true or false, without quotes",
      number: "a number, without quotes",
      int: "a whole number",
      string: 'text in "quotes"',
    };
    return [[issue.path, `must be ${kinds[issue.expected] ?? "a table"}.`]];
  }
  return [[issue.path, `${issue.message.replace(/^[A-Z]/, (first) => `is wrong: ${first.toLowerCase()}`)}.`]];
}

const ERRORS_SHOWN = 10;

/** Parses and checks a TOML file, or throws its errors, each with its line and the likely correction. */
export function parseToml<T>(path: string, source: string, schema: z.ZodType<T>): T {
  const text = normalizeSpaces(source);
  let document: unknown;
  try {
    document = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const reason = error.message.split("\n")[0]!.replace("Invalid TOML document: ", "");
    const hint = quotesHint(text.split("\n")[error.line - 1]);
    throw new SettingsError(`${path}, line ${error.line}, column ${error.column}: ${reason}.${hint}`);
  }
  const checked = schema.safeParse(document, plainErrors);
  if (checked.success) return checked.data;
  throw faultsIn(path, source, checked.error.issues.flatMap((issue) => explain(schema, document, issue)));
}

/** The error for values of a TOML file that are wrong. Each fault completes a sentence about its value. */
export function faultsIn(path: string, source: string, faults: [Path, string][]): SettingsError {
  const text = normalizeSpaces(source);
  const document = parse(text);
  const line = ([at, why]: [Path, string]): string =>
    `${path}, line ${lineOf(text, document, at)}: ${fieldName(at)} ${why}`;
  return new SettingsError(faults.slice(0, ERRORS_SHOWN).map(line).join("\n"));
}
