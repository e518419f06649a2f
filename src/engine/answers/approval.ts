import { type Arguments, type BoundScript, invalid } from "../../contract/mod.ts";
import type { Intent } from "../../policy/intent.ts";
import { grantedRules, patternOffer } from "../../policy/patterns.ts";
import { rulesIn } from "../../policy/decide.ts";
import { ruleList } from "../../policy/rule-list.ts";
import { Matcher } from "../../policy/rules.ts";
import type { Scope } from "../../policy/scope.ts";
import { pendingInSession } from "../../store/requests.ts";
import type { Coverage } from "../../store/rows.ts";
import { readLine } from "../../support/commands/read-line.ts";
import type { Tool } from "../../tools/tool.ts";
import type { Engine } from "../engine.ts";
import { currentScope, examine, targetOf } from "../examine.ts";
import type { Acceptance, AnswerEffect } from "./effect.ts";

/** Where a call with these arguments would act now. Null if it could not run. */
async function currentTarget(tool: Tool, given: Arguments, scope: Scope): Promise<string | undefined | null> {
  try {
    return targetOf(await tool.intent(tool.parse(given), scope));
  } catch {
    return null;
  }
}

/** Which of the session's waiting commands the pattern covers is found out here, since a commit cannot wait for it. */
async function grantPattern(engine: Engine, sessionId: string, pattern: string): Promise<Acceptance> {
  const offer = patternOffer(pattern);
  const scope = await currentScope(engine, sessionId);
  const allowing = [...rulesIn(scope, "allow"), ruleList(grantedRules([...scope.grants, offer.covers]))];
  const alsoCovered: Coverage[] = [];
  for (const pending of await engine.store.read((db) => pendingInSession(db, sessionId))) {
    const covers = pending.offer?.covers;
    if (covers?.kind !== "command") continue;
    const { command } = covers;
    const intent: Intent = { effect: "command", command, cwd: scope.workspace, line: await readLine(command) };
    if (new Matcher({ tool: "run_shell", args: { command }, intent }, scope).covering(allowing)) {
      alsoCovered.push(covers);
    }
  }
  return { run: {}, grants: [offer], alsoCovered };
}

/** The scripts of an edited command. One that the card showed stays bound as it was then. */
function scriptsOfEdit(shown: BoundScript[], named: BoundScript[]): BoundScript[] {
  return named.map((script) => shown.find(({ path }) => path === script.path) ?? script);
}

export const approval: AnswerEffect<"approval"> = {
  async accept(request, answer, engine) {
    if (answer.pattern !== undefined) return await grantPattern(engine, request.session_id, answer.pattern);
    if (answer.scope === "session") return { run: {}, grants: [request.offer!] };
    if (!answer.arguments) return { run: {} };
    const scope = await currentScope(engine, request.session_id);
    const edited = await examine(engine, scope, request.tool, answer.arguments, { bindsScripts: () => true });
    if ("fault" in edited) throw invalid("arguments", edited.fault);
    if (edited.verdict.kind === "refuse") throw invalid("arguments", `cannot be allowed: ${edited.verdict.reason}`);

    // An edit that leaves the call where it was keeps its binding: the person has seen nothing newer than the card.
    const { binding } = edited;
    const unedited = await currentTarget(edited.tool, request.arguments, scope);
    const staysPut = unedited === null || binding.target === unedited || binding.target === request.detail.path;
    const scripts = binding.scripts && { scripts: scriptsOfEdit(request.detail.scripts ?? [], binding.scripts) };
    if (staysPut) return { run: { edited_arguments: answer.arguments, binding: scripts } };

    if (binding.before && binding.before !== binding.after) {
      const remedy = "Name a new file, or deny the call and ask the agent to change that one.";
      throw invalid("arguments", `${binding.path} exists, and no diff has shown what it would lose. ${remedy}`);
    }
    const { unconfined } = request.detail;
    return { run: { edited_arguments: answer.arguments, binding: { ...binding, ...scripts, unconfined } } };
  },

  refuse: (why) => ({ status: "denied", result: `Not run: ${why}` }),
};
