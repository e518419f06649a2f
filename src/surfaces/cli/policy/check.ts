import { parseJsonFile } from "../../../config/file.ts";
import { BUILT_IN_TOOLS, toolMeantBy } from "../../../config/tool-names.ts";
import type { Arguments, CallerOrigin, PolicyAnswer, PolicyQuestion } from "../../../contract/mod.ts";
import { connect, type ServerOptions } from "../connect.ts";
import { usage } from "../failure.ts";
import { print } from "../terminal/output.ts";
import { inline, visibleJson } from "../terminal/text.ts";

interface CheckOptions extends ServerOptions {
  arguments?: string;
  command?: string;
  path?: string;
  person?: string;
  origin: CallerOrigin;
  json?: boolean;
}

function questionOf(
  tool: string,
  { arguments: text = "{}", command, path, person, origin }: CheckOptions,
): PolicyQuestion {
  if (/\(|\S \S/.test(tool.trim()) && command === undefined && text === "{}") {
    throw usage("give a tool's name. For a command, write: holdpoint policy check run_shell --command 'git push'");
  }
  const args = parseJsonFile("--arguments", text) as Arguments;
  if (!args || typeof args !== "object" || Array.isArray(args)) throw usage("--arguments must be a JSON object.");
  // As a request's detail, a path is a write. A tool that is known to take one says itself what it does there.
  const takesPath = path !== undefined && /_files?$/.test(toolMeantBy(tool) ?? "");
  const detail = { command, cwd: Deno.cwd(), ...!takesPath && { path } };
  return { tool, arguments: { ...args, ...takesPath && { path } }, detail, person, origin };
}

function sentences(tool: string, origin: CallerOrigin, { decision, to, quorum, rule, reason }: PolicyAnswer): string[] {
  const asked = to.length > 0 ? `${quorum} of ${to.join(", ")} must allow it` : "a person decides";
  const unruled = decision === "ask" && !rule;
  const what =
    { allow: "it runs unasked", deny: "it is refused", ask: unruled ? "no rule decides it" : asked }[decision];
  const lines = [`${decision}: ${what}.`, ...rule ? [`Rule: ${rule}`] : [], ...reason ? [`Why: ${reason}`] : []];
  if (unruled && origin === "agent") lines.push("A session's mode, grants or own rules may let it run, or refuse it.");
  if (unruled && origin === "outside") {
    lines.push("A person is asked. An allow rule holds here only with outside = true.");
  }
  if (decision === "allow" && origin === "agent" && BUILT_IN_TOOLS.includes(tool)) {
    lines.push("A session's folders, protected files, own rules or plan mode can still stop it.");
  }
  return lines;
}

export async function check(tool: string, options: CheckOptions): Promise<void> {
  const question = questionOf(tool, options);
  const client = connect(options);
  const answer = await client.checkPolicy(question);
  if (options.json) return void print(visibleJson(answer, 2));
  const lines = sentences(tool, options.origin, answer);
  if (answer.decision === "allow" && answer.rule && options.origin === "agent") {
    const { decision } = await client.checkPolicy({ ...question, origin: "outside" });
    if (decision !== "allow") lines.push("It does not pass for a script that asks. --origin outside says why.");
  }
  print(lines.map(inline).join("\n"));
}
