/** A list of rules, ready to be matched. Each is compiled once, and is found by its tool's name without a search. */
import { splitRule } from "../config/rule-text.ts";
import type { ApprovalEntry, Rule, RuleTable } from "../contract/mod.ts";
import { fitting } from "../support/wildcards.ts";
import { type Fit, narrowFit, wideFit } from "./fit.ts";
import { namingWidely, type Spellings, spellingsOf } from "./names.ts";

export interface CompiledRule extends RuleTable {
  /** As requests and the audit log show it. */
  text: string;
  position: number;
  name: string;
  pattern: string | undefined;
  /** The entry of `[[approvals]]` in whose `match` it stands. */
  entry?: ApprovalEntry;
  namesWidely(tool: Spellings): boolean;
  namesExactly(tool: string): boolean;
  fitsWidely: Fit;
  fitsNarrowly: Fit;
  fitsCommand(command: string): boolean;
}

function compile(table: RuleTable & { entry?: ApprovalEntry }, position: number): CompiledRule {
  const { name, pattern } = splitRule(table.match);
  const isName = fitting(name);
  return {
    ...table,
    text: table.when ? `${table.match} when ${table.when}` : table.match,
    position,
    name,
    pattern,
    namesWidely: namingWidely(name),
    namesExactly: (tool) => isName(tool) || (name === "Bash" && tool === "run_shell"),
    fitsWidely: pattern ? wideFit(pattern) : () => true,
    fitsNarrowly: pattern ? narrowFit(pattern) : () => true,
    fitsCommand: fitting(pattern ?? "*"),
  };
}

/** Callers name their own tools without end. */
const REMEMBERED_NAMES = 2000;

export class RuleList {
  readonly #rules: CompiledRule[];
  readonly #found = new Map<string, CompiledRule[]>();

  constructor(tables: (RuleTable & { entry?: ApprovalEntry })[]) {
    this.#rules = tables.map(compile);
  }

  get all(): readonly CompiledRule[] {
    return this.#rules;
  }

  /** In order, the rules for one of `tools`, and those with a pattern for one of `byPattern`. */
  namingWidely(tools: string[], byPattern: string[] = []): CompiledRule[] {
    return this.#remembered(["wide", tools, byPattern], () => {
      const [own, others] = [tools.map(spellingsOf), byPattern.map(spellingsOf)];
      return (rule) => own.some(rule.namesWidely) || (rule.pattern !== undefined && others.some(rule.namesWidely));
    });
  }

  namingExactly(tools: string[]): CompiledRule[] {
    return this.#remembered(["exact", tools], () => (rule) => tools.some(rule.namesExactly));
  }

  #remembered(question: unknown[], test: () => (rule: CompiledRule) => boolean): CompiledRule[] {
    if (this.#rules.length === 0) return this.#rules;
    const key = JSON.stringify(question);
    let found = this.#found.get(key);
    if (found) return found;
    if (this.#found.size === REMEMBERED_NAMES) this.#found.clear();
    this.#found.set(key, found = this.#rules.filter(test()));
    return found;
  }
}

const NONE = new RuleList([]);
const lists = new WeakMap<object, RuleList>();

function listOf<T>(source: readonly T[], tablesOf: (item: T) => (RuleTable & { entry?: ApprovalEntry })[]): RuleList {
  if (source.length === 0) return NONE;
  if (!lists.has(source)) lists.set(source, new RuleList(source.flatMap(tablesOf)));
  return lists.get(source)!;
}

export function ruleList(rules: readonly Rule[] = []): RuleList {
  return listOf(rules, (rule) => [typeof rule === "string" ? { match: rule } : rule]);
}

export function entryList(entries: readonly ApprovalEntry[]): RuleList {
  return listOf(entries, (entry) => entry.match.map((match) => ({ match, when: entry.when, entry })));
}
