/** Which rules hold for an act. */
import { OTHER_AGENTS_TOOLS } from "../config/tool-names.ts";
import type { Arguments } from "../contract/mod.ts";
import { type ConditionResult, evaluateCondition } from "../support/conditions/mod.ts";
import { type Allowance, newAllowance } from "../support/conditions/allowance.ts";
import type { Act, Reading } from "./intent.ts";
import type { CompiledRule, RuleList } from "./rule-list.ts";
import type { Situation } from "./scope.ts";

/** A rule that holds for one reading of an act. */
export interface Match {
  rule: CompiledRule;
  reading: Reading;
  /** Why its condition could not be worked out, if so. */
  doubt?: string;
}

/** A file that must not be written must not be edited either. */
const WRITERS = ["write_file", "edit_file"];

/** Tries rules on one act. All their conditions share one allowance. */
export class Matcher {
  /** The act by its own name first, and then as whatever else it is known to be. */
  readonly readings: [Reading, ...Reading[]];
  /** The first allow rule that was passed over for a condition that could not be worked out. */
  doubtedAllow: Match | undefined;
  readonly #allowance: Allowance = newAllowance();
  #now: Date | undefined;

  constructor(readonly act: Act, private readonly situation: Situation) {
    const { tool, intent, args } = act;
    this.readings = [{ tools: [tool], intent, args }, ...intent.effect === "connector" && intent.readings || []];
  }

  #holds({ when }: CompiledRule, { tools: [tool], args }: Reading): ConditionResult {
    if (when === undefined) return true;
    const { caller, metadata, now } = this.situation;
    const { intent } = this.act;
    const annotations: Arguments = intent.effect === "connector" && intent.annotations || {};
    const variables = { args, tool, caller, metadata, annotations, now: this.#now ??= new Date(now) };
    return evaluateCondition(when, variables, this.#allowance);
  }

  #fitsWidely(rule: CompiledRule, { intent }: Reading): boolean {
    if (intent === null || rule.fitsWidely(intent, this.situation.workspace)) return true;
    // A tool that goes by the name of one with patterns, and does not say what it acts on, may act on anything.
    const isOpaque = intent.effect === "connector" && intent.subject === undefined && this.readings.length === 1;
    return isOpaque && (rule.entry !== undefined || !rule.name.includes("*"));
  }

  /** The deny rules, ask rules or entries that match a reading, in order. In doubt, a rule matches. */
  *matches(list: RuleList, reading: Reading): Generator<Match> {
    for (const rule of list.namingWidely(reading.tools, reading.intent?.effect === "write" ? WRITERS : [])) {
      if (!this.#fitsWidely(rule, reading)) continue;
      const result = this.#holds(rule, reading);
      if (result !== false) yield { rule, reading, doubt: result === true ? undefined : result.doubt };
    }
  }

  /** The first deny or ask rule that matches any reading. One that is certain to match comes before one in doubt. */
  restricting(lists: RuleList[]): Match | undefined {
    let doubted: Match | undefined;
    for (const list of lists) {
      for (const reading of this.readings) {
        for (const match of this.matches(list, reading)) {
          if (!match.doubt) return match;
          doubted ??= match;
        }
      }
    }
    return doubted;
  }

  #covering(lists: RuleList[], reading: Reading, tools: string[]): CompiledRule[] | null {
    const { intent } = reading;
    const isOutside = this.situation.caller.origin === "outside";
    const first = (fits: (rule: CompiledRule) => boolean): CompiledRule | undefined => {
      for (const list of lists) {
        for (const rule of list.namingExactly(tools)) {
          const result = (!isOutside || rule.outside === true) && fits(rule) && this.#holds(rule, reading);
          if (result === true) return rule;
          if (result) this.doubtedAllow ??= { rule, reading, doubt: result.doubt };
        }
      }
    };
    const used = intent?.effect === "command"
      ? intent.line?.plain?.map((spellings) => first((rule) => spellings.some(rule.fitsCommand)))
      : intent && [first((rule) => rule.fitsNarrowly(intent, this.situation.workspace))];
    return used?.every((rule) => rule !== undefined) ? used : null;
  }

  /**
   * The allow rules that between them cover all of the act, or null if they do not. A tool is allowed by its own name,
   * but for an outside request that is only a command, a change of files or a fetch: that is allowed as ours would be.
   */
  covering(lists: RuleList[]): CompiledRule[] | null {
    const [own, ...others] = this.readings;
    const { tool } = this.act;
    const isBare = this.situation.caller.origin === "outside" && others.length > 0 &&
      (tool === "" || OTHER_AGENTS_TOOLS.has(tool) || others.some(({ tools }) => tools.includes(tool)));
    const used = (isBare ? others : [own]).map((it) => this.#covering(lists, it, [it.tools[0]!, tool]));
    return used.every((rules) => rules !== null) ? [...new Set(used.flat())] : null;
  }
}
