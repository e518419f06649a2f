import assert from "node:assert/strict";
import { holdpoint } from "../support/server.ts";

/** The entries under a heading of a help text, each on one line. */
function entries(help: string, heading: string): string[] {
  const section = help.split("\n\n").find((it) => it.startsWith(`${heading}:\n`)) ?? "";
  return section.split(/\n {2}(?=\S)/).slice(1).map((entry) => entry.replace(/\s*\n\s*/g, " "));
}

function flagFacts(entry: string): string[] {
  const [term] = entry.split(/ {2,}/);
  const flags = term.match(/(?<![\w-])--?[\w-]+/g)!;
  const choices = /choices: ((?:"[^"]*"(?:, )?)+)/.exec(entry)?.[1].match(/[\w-]+/g) ?? [];
  // Only a default that the parser prints, quoted or a number, is a value. The others are prose.
  const preset = /default: ("[^"]*"|\d+)\)/.exec(entry)?.[1].replaceAll('"', "");
  return [
    ...flags.map((flag) => term.includes("<") ? `${flag} VALUE` : flag),
    ...choices.map((choice) => `${flags.at(-1)} ${choice}`),
    ...preset ? [`${flags.at(-1)} is ${preset} by default`] : [],
  ];
}

/** How many arguments the command can be given, up to three. */
function argumentFacts(help: string): string[] {
  const words = help.split("\n")[0].match(/<[^>]+>|\[(?!options|command)[^\]]+\]/g) ?? [];
  const least = words.filter((word) => word.startsWith("<")).length;
  const most = words.at(-1)?.includes("...") ? Infinity : words.length;
  return [0, 1, 2, 3].filter((count) => count >= least && count <= most).map((count) => `with ${count} argument(s)`);
}

/** What `--help` says of a command and of all those under it. */
export async function describeCommands(words: string[] = []): Promise<string[]> {
  const { code, stdout: help, stderr } = await holdpoint([...words, "--help"]);
  assert.equal(code, 0, stderr);
  const own = [...argumentFacts(help), ...entries(help, "Options").flatMap(flagFacts)]
    .filter((fact) => words.length === 0 || !["-h", "--help"].includes(fact));
  const facts = own.map((fact) => ["holdpoint", ...words, fact].join(" "));
  for (const entry of entries(help, "Commands")) {
    const [name] = entry.split(/[ |]/);
    if (name !== "help") facts.push(...await describeCommands([...words, name]));
  }
  return facts;
}
