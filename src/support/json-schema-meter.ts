import { _, type Ajv, type CodeKeywordDefinition, type KeywordCxt, Name, type Options } from "ajv";
import { RE2JS } from "re2js";
import { LIMITS } from "../contract/mod.ts";
import { oneLine } from "./text.ts";

/** How many characters are read or compared in the time of one step. */
const CHARS_PER_STEP = 16;
/** Their cost is that of comparing whole values with each other. */
const COMPARING_KEYWORDS = ["const", "enum", "uniqueItems"];
/** What resolving one `$id` costs, in keywords. */
const ID_COST = 10;
/** About the most instructions that one pattern may compile to. */
const LARGEST_PATTERN = 15_000;
/** What a class of Unicode characters costs, in instructions. */
const CLASS_SIZE = 100;

function checkName(name: string): void {
  if (name.length <= LIMITS.schemaNameChars) return;
  throw new Error(`it has a name or reference of over ${LIMITS.schemaNameChars} characters`);
}

/** The steps that it takes to go once along `value`, without going into its members. */
function breadth(value: unknown): number {
  if (typeof value === "string") return value.length / CHARS_PER_STEP;
  if (Array.isArray(value)) return value.length;
  const names = value && typeof value === "object" ? Object.keys(value) : [];
  // Every error below a name has a copy of it.
  names.forEach(checkName);
  return names.length;
}

/** In keywords. Each member of a keyword becomes code, with a copy of its place in the schema. */
function compileCost({ keyword, schema, it }: KeywordCxt): number {
  if (keyword === "type") return 0.25;
  const members = COMPARING_KEYWORDS.includes(keyword) || typeof schema !== "object" ? 0 : breadth(schema);
  // The branches of these nest in one another.
  const nesting = keyword === "oneOf" || keyword === "anyOf" ? members ** 2 / 25 : 0;
  // Each name in these lists is reported with the whole list.
  const listed = /^dependen(cies|tRequired)$/.test(keyword) ? (JSON.stringify(schema).length / 20) ** 2 : 0;
  return (1 + members + nesting + listed) * (1 + it.errSchemaPath.length / 500);
}

/** How many steps one run of a keyword takes on `data`, apart from its subschemas. */
function runCost({ keyword, schema, it }: KeywordCxt): (data: unknown) => number {
  const steps = (value: unknown): number => 1 + JSON.stringify(value).length / CHARS_PER_STEP;
  if (keyword === "uniqueItems") return (data) => (1 + breadth(data)) * steps(data);
  if (COMPARING_KEYWORDS.includes(keyword)) {
    const own = steps(schema);
    const choices = keyword === "enum" ? breadth(schema) : 1;
    return (data) => own + choices * steps(data);
  }
  if (keyword === "type") return () => 1;
  const members = typeof schema === "object" ? breadth(schema) : 0;
  const depth = 1 + it.dataLevel;
  return (data) => 1 + members + breadth(data) * depth;
}

/** At most how many instructions `pattern` compiles to. RE2 writes counted repeats out, up to 1,000 copies. */
function patternSize(pattern: string): number {
  // Folding the case of a wide range visits every character in it.
  if (pattern.length > LIMITS.schemaPatternChars || /\(\?[a-zA-Z]*i/.test(pattern)) return Infinity;
  let size = pattern.length + CLASS_SIZE * (pattern.match(/\\p/gi)?.length ?? 0);
  let copies = 1;
  for (const [, group, least, most] of pattern.matchAll(/(\)?)\{(\d+),?(\d*)\}/g)) {
    const count = Math.max(1, Number(most || least));
    if (group) copies *= count;
    else size += 2 * count;
  }
  return size * Math.min(1000, copies);
}

/** Counts the work of compiling one schema, and of each check against it, and throws when either is over its limit. */
export class SchemaMeter {
  #keywords = 0;
  #steps = 0;

  /** Refuses what would make Ajv slow before it comes to the first keyword. */
  admit(schema: object): void {
    const json = JSON.stringify(schema);
    if (json.length > LIMITS.schemaChars) throw new Error(`it is over the limit of ${LIMITS.schemaChars} characters`);
    JSON.parse(json, (name, value) => {
      checkName(name);
      if (/^\$(id|\w*ref|\w*anchor)$/i.test(name) && typeof value === "string") checkName(value);
      if (name === "$id") this.#compile(ID_COST);
      return value;
    });
  }

  startCheck(): void {
    this.#steps = 0;
  }

  /** Makes each keyword pay for being compiled, and makes its code pay each time that it runs. */
  meterKeywords(ajv: Ajv): void {
    for (const keyword of Object.keys(ajv.RULES.all)) {
      const definition = ajv.getKeyword(keyword) as Partial<CodeKeywordDefinition>;
      const { code } = definition;
      if (!code && keyword !== "type") continue;
      definition.code = (context, ruleType) => {
        this.#compile(compileCost(context));
        const cost = runCost(context);
        // The errors so far are paid for again, since a reference that fails copies them all.
        const charge = (data: unknown, errors: number): void => this.#check(cost(data) + errors);
        const { gen, data } = context;
        gen.code(_`${gen.scopeValue("func", { ref: charge })}(${data}, ${new Name("errors")})`);
        code?.call(definition, context, ruleType);
      };
    }
  }

  /** A pattern is compiled when a value first meets it, so one that RE2 refuses costs no check that does not need it. */
  patternEngine(): NonNullable<Options["code"]>["regExp"] {
    const engine = (pattern: string): { test(text: string): boolean; toString(): string } => {
      const size = patternSize(pattern);
      if (size <= LARGEST_PATTERN) this.#compile(size / 25);
      let compiled: RE2JS | undefined;
      return {
        test: (text) => {
          try {
            if (size <= LARGEST_PATTERN) compiled ??= RE2JS.compile(RE2JS.translateRegExp(pattern));
          } catch { /* RE2 has no lookaround and no backreferences. */ }
          if (!compiled) throw new Error(`the pattern ${oneLine(pattern, 100)} is not supported`);
          this.#check(compiled.programSize() * (1 + text.length / 4));
          return compiled.matcher(text).find();
        },
        // Ajv tells patterns apart by this.
        toString: () => pattern,
      };
    };
    return Object.assign(engine, { code: "re2" });
  }

  #compile(keywords: number): void {
    this.#keywords += keywords;
    if (this.#keywords > LIMITS.schemaKeywords) throw new Error("it is too large to compile");
  }

  #check(steps: number): void {
    this.#steps += steps;
    if (this.#steps > LIMITS.schemaSteps) throw new Error("checking it would take too long");
  }
}
