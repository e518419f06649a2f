/** Which words of a command line name a file that it runs. Pure: whether they exist is for `scripts.ts` to find out. */
import { INTERPRETERS, SHELLS, WRAPPERS } from "./programs.ts";
import { baseName, isOperand } from "./words.ts";

/** A command's words, with the files that it reads as its standard input. */
export interface SimpleCommand {
  words: string[];
  inputs: string[];
  /** Those of both that the shell expands to the names of files. */
  globs: string[];
  /** Whether what it prints is run, as in `eval "$(cat x)"` and `cat x | sh`. */
  isRun: boolean;
}

/** One script. */
export interface ScriptName {
  /** The words that may be it, each as the paths that it can stand for. It is the first that has a file. */
  candidates: string[][];
  /** Set where it is run as a program, so that of a glob's matches only executables count. */
  isProgram?: true;
}

/** What one command says about scripts. Each path is absolute, begins with `~`, or is relative. */
export interface Naming {
  /** Any of these that is a folder may be where this command, or a later one, runs. */
  folders: string[];
  scripts: ScriptName[];
  globs: string[];
}

/** Programs whose instructions are in the file that follows `-f`. */
const TAKES_FILE = /^(g?make|just|kubectl|docker-compose|[gmn]?awk|g?sed|psql)$/;
/** Programs whose subcommand `run` or `exec` is followed by a command or a script. */
const RUNNERS = /^(uv|poetry|pipenv|pdm|hatch|conda|bundle|npm|pnpm|yarn|go|git)$/;
const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|bun)$/;
const NODE = /^(node|nodejs|bun|tsx|ts-node)$/;
const NODE_ENDINGS = ["", ".js", ".mjs", ".cjs", ".ts", ".tsx", "/package.json", "/index.js", "/index.ts"];
const PYTHON = /^(python|pypy|ipython)[\d.]*$/;
const CODE_FILE = /\.([cm]?[jt]s|py|rb|pl|php|lua|(ba|z)?sh)$/;

function runsItsOperand(program: string): boolean {
  // What awk and sed take as operands and as input is their data.
  return (SHELLS.test(program) || INTERPRETERS.test(program)) && !/(awk|sed)$/.test(program);
}

function runsItsArguments(words: string[]): boolean {
  const program = baseName(words[0]!);
  return WRAPPERS.test(program) || (RUNNERS.test(program) && words.some((word) => /^(run|exec)$/.test(word)));
}

function operandsOf(words: string[]): string[] {
  return words.slice(1).filter(isOperand);
}

/** Where the command, or one that it wraps, is a program that `isWanted`; or -1. */
function indexOfProgram(words: string[], isWanted: (program: string) => boolean): number {
  return (runsItsArguments(words) ? words : words.slice(0, 1)).findIndex((word) => isWanted(baseName(word)));
}

/** The index of the word that a shell or an interpreter runs. "input" if it runs that, and null for another program. */
export function codeOf(words: string[]): number | "input" | null {
  const program = indexOfProgram(words, runsItsOperand);
  if (program < 0) return null;
  const at = words.findIndex((word, at) => at > program && (isOperand(word) || word === "-" || word === "-s"));
  return at < 0 || !isOperand(words[at]!) ? "input" : at;
}

function one(...paths: string[]): ScriptName {
  return { candidates: [paths] };
}

/** The files that hold the instructions of a program such as make. */
function instructionsOf(words: string[]): ScriptName[] {
  const named = words.flatMap((word, at) => {
    if (/^(-[a-zA-Z]*f|--(make|just)?file(name)?)$/.test(word)) return words[at + 1] ?? [];
    return /^(?:--(?:make|just)?file(?:name)?=|-f=?)(.+)/.exec(word)?.[1] ?? [];
  });
  if (named.length > 0) return named.map((file) => one(file));
  const program = baseName(words[0]!);
  if (program === "just") return [one("justfile", "Justfile", ".justfile")];
  return program.endsWith("make") ? [one("GNUmakefile", "makefile", "Makefile")] : [];
}

/** What `python -m a.b` loads from the folder in which it runs. Null if it is given a script. */
function pythonModule(words: string[]): ScriptName | null {
  const at = words.findIndex((word) => /^-[bBdEiIOqsSuv]*m/.test(word) || word.endsWith(".py"));
  const name = words[at]?.startsWith("-") && (words[at].replace(/^-[^m]*m/, "") || words[at + 1]);
  if (!name || !/^[^/]{1,255}$/.test(name)) return null;
  const packages = name.split(".").map((_, last, parts) => parts.slice(0, last + 1).join("/"));
  const path = packages.at(-1);
  return one(`${path}.py`, `${path}/__main__.py`, ...packages.map((folder) => `${folder}/__init__.py`));
}

/** The files that a shell or an interpreter runs. */
function codeFilesOf(words: string[], inputs: string[]): ScriptName[] {
  const program = baseName(words[0]!);
  const isPython = PYTHON.test(program);
  const endings = NODE.test(program) ? NODE_ENDINGS : isPython ? ["", "/__main__.py"] : [""];
  const operands = operandsOf(words);
  const candidates = [...operands.map((word) => endings.map((end) => word + end)), ...inputs.map((file) => [file])];
  const names = [isPython && pythonModule(words) || { candidates }];
  if (isOperand(words[1] ?? "")) return names;
  // The first file may be an option's, as in `node -r ./setup.js main.js`.
  return [...names, ...words.slice(1).map(valueOf).filter((word) => CODE_FILE.test(word)).map((file) => one(file))];
}

function namedBy({ words, inputs, isRun }: SimpleCommand): ScriptName[] {
  const names = isRun ? [...operandsOf(words), ...inputs].map((file) => one(file)) : [];
  if (words.length === 0) return names;
  if (words[0]!.includes("/")) names.push({ ...one(words[0]!), isProgram: true });
  if (runsItsArguments(words)) names.push({ candidates: operandsOf(words).map((word) => [word]), isProgram: true });
  const from = (isWanted: (program: string) => boolean): string[] | null => {
    const at = indexOfProgram(words, isWanted);
    return at < 0 ? null : words.slice(at);
  };
  const manager = from((program) => PACKAGE_MANAGERS.test(program));
  if (manager?.some((word) => /^(run|run-script|test|start)$/.test(word))) names.push(one("package.json"));
  const reader = from((program) => TAKES_FILE.test(program));
  const runner = from(runsItsOperand);
  return [...names, ...reader ? instructionsOf(reader) : [], ...runner ? codeFilesOf(runner, inputs) : []];
}

/** A word, or the value in `--chdir=x`, `-Cx` and `NAME=x`. */
function valueOf(word: string): string {
  return word.replace(/^(-{0,2}[\w-]+=|-[^-])/, "");
}

/** What a line's commands say about scripts, in order. */
export function scriptNames(commands: SimpleCommand[]): Naming[] {
  const namings = commands.flatMap((command): Naming[] => {
    const { words, globs } = command;
    const scripts = namedBy(command);
    const moves = words[0] === "cd" || words[0] === "pushd";
    if (!moves && scripts.length === 0) return [];
    const folders = words.slice(1).map(valueOf).filter(Boolean);
    return [{ folders: moves && operandsOf(words).length === 0 ? ["~"] : folders, scripts, globs }];
  });
  return namings.slice(0, namings.findLastIndex(({ scripts }) => scripts.length > 0) + 1);
}
