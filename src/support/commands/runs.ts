/** What one command may run in its turn, from its words and its input. */
import { stringLists } from "./inline-code.ts";
import {
  CONTAINER_TOOLS,
  IN_CONTAINER,
  IN_PROJECT,
  IN_TMUX,
  isFamiliar,
  LANGUAGES,
  QUIET_SUBCOMMANDS,
  RUNS_COMMANDS,
  RUNS_NOTHING,
  SHELL_PROGRAMS,
  TOOLS,
  type Wrapper,
  wrapperNamed,
} from "./known-programs.ts";
import { gitSubcommandAt } from "./spellings.ts";
import { isKnown, isOperand, programName, SOME_PIPE, SOME_TEXT, SOME_WORDS, unmarked } from "./words.ts";

/**
 * Why text is read as a line. "code" is run. A shell's later "argument" may be, and a "guess" is any other text that a
 * program is given. Only in code does a variable in the program's place make the line unknown.
 */
export type Reading = "code" | "argument" | "guess";

export type Run =
  | { line: string; reading: Reading; input?: string | null }
  /** `isSure` is false for words that are a command only if the program before them is a wrapper. */
  | { words: string[]; isSure: boolean }
  | { file: string };

/** After this many operands, only words that look like a program's name are tried as one. */
const FIRST_OPERANDS = 16;
const STANDARD_INPUT = /^(-|\/dev\/(stdin|fd\/\d+)|\/proc\/self\/fd\/\d+)$/;

function code(line: string | null | undefined, input: string | null = null): Run[] {
  return line ? [{ line, reading: "code", input }] : [];
}

/** A word as a line: itself, or its value if it is an option or a setting. */
export function guessLine(word: string): Run[] {
  const line = word.replace(/^(-{0,2}[\w.-]+=)+|^-[a-zA-Z](?=\S+\s)/, "").replace(/^!/, "");
  return /[\s;|&`]|\$[({]|^\{\w+,/.test(line) || (line !== word && /^[a-z]/i.test(line))
    ? [{ line, reading: "guess" }]
    : [];
}

/** What an unfamiliar program may run: its words from any one on, and each of them as a line. */
function guesses(args: string[]): Run[] {
  let operands = 0;
  return args.flatMap((word, at): Run[] => {
    const isName = isOperand(word) && !/^\d*$|\s/.test(word) &&
      (operands++ < FIRST_OPERANDS || /^(.*bin\/|\.\/)?[a-z][\w-]*(\.exe|\.sh)?$/i.test(word));
    return [...isName ? [{ words: args.slice(at), isSure: false }] : [], ...guessLine(word)];
  });
}

/** The line that is the value of one of these options, whether it is attached or the next word. */
function optionLines(args: string[], option: RegExp, input: string | null = null): Run[] {
  return args.flatMap((word, at) => {
    const name = option.exec(word)?.[0];
    return name === undefined
      ? []
      : code(word === name ? args[at + 1] : word.slice(name.length).replace(/^=/, ""), input);
  });
}

/** Where the command begins, and whether an option that is not listed may have taken a word before it. */
function commandAt(args: string[], { valued, operands }: Wrapper): { at: number; isDoubtful: boolean } {
  let [at, isDoubtful] = [0, false];
  for (; at < args.length; at++) {
    const word = args[at]!;
    if (valued.test(word)) at++;
    else if (!isOperand(word)) isDoubtful ||= /^--?\w[^=]*$/.test(word) && isOperand(args[at + 1] ?? "-");
    else if (operands-- === 0) break;
  }
  return { at, isDoubtful };
}

function wrapped(args: string[], wrapper: Wrapper, input: string | null): Run[] {
  const { at, isDoubtful } = commandAt(args, wrapper);
  const words = args.slice(at);
  const own = args.slice(0, at).flatMap(guessLine);
  if (words.length === 0) return [...own, ...wrapper.readsInput ? code(input) : []];
  const isSettled = !isDoubtful || (wrapper.operands === 0 && isFamiliar(programName(words[0]!)));
  return [
    ...own,
    ...wrapper.joins ? code(words.join(" "), input) : [],
    ...wrapper.joins && /\s/.test(words[0]!) ? [] : [{ words, isSure: true }],
    ...guessLine(words[0]!),
    ...isSettled ? [] : guesses(words.slice(1)),
  ];
}

/** xargs and parallel complete their command with what they read. */
function completed(args: string[], wrapper: Wrapper, input: string | null): Run[] {
  const { at } = commandAt(args, wrapper);
  const [options, command] = [args.slice(0, at), args.slice(at)];
  if (command[0]?.startsWith(":::")) return command.slice(1).flatMap((line) => code(line));
  if (command.length === 0) return wrapped(args, wrapper, input);
  const slot = /(?:^| )(?:-\w*[IJ] ?|-i|--replace=)(\S+)/.exec(options.join(" "))?.[1] ?? "{}";
  const end = command.findIndex((word) => word.startsWith(":::"));
  const words = (end < 0 ? command : command.slice(0, end)).map((word) => word.replaceAll(slot, SOME_TEXT));
  return wrapped([...options, ...words, SOME_WORDS], wrapper, null);
}

function byShell(args: string[], input: string | null): Run[] {
  const { at } = commandAt(args, { valued: /^([-+][a-z]*[oO]|--rcfile|--init-file)$/, operands: 0 });
  const [options, script] = [args.slice(0, at), args[at]];
  const later = [
    ...args.slice(at + 1).map((line): Run => ({ line, reading: "argument" })),
    ...guesses(args.slice(at + 1)),
    ...options.flatMap(guessLine),
  ];
  if (options.some((word) => /^(-[a-zA-Z]*c[a-zA-Z]*|--?[cC]ommand)$/.test(word))) {
    return [...code(script, input), ...later];
  }
  if (script === undefined || STANDARD_INPUT.test(script) || options.some((word) => /^-[a-z]*s[a-z]*$/.test(word))) {
    return [...code(input), ...later];
  }
  if (script === SOME_PIPE || (script.startsWith(SOME_WORDS) && !script.includes("/"))) return code(SOME_WORDS);
  return [{ file: script }, { line: script, reading: "argument" }, { words: args.slice(at), isSure: false }, ...later];
}

function byCode(text: string): Run[] {
  if (!isKnown(text) && /^\s*(\$\{?\w+\}?)?\s*$/.test(unmarked(text))) return code(SOME_WORDS);
  return stringLists(text).flatMap((words): Run[] =>
    words.length === 1 ? [{ line: words[0]!, reading: "guess" }] : guesses(words)
  );
}

function byInterpreter(program: string, args: string[], input: string | null): Run[] {
  if (program.endsWith("awk")) {
    return args.filter((word) => /system|\|/.test(word)).flatMap((it) => byCode(`${it} system`));
  }
  const first = args.findIndex((word) => !word.startsWith("-") || word === "-");
  const script = args[first];
  const isInline = /^(-[a-zA-Z]*[ceEp]|--eval|--print)$/.test(args[first - 1] ?? "") ||
    (program === "php" && args[0] === "-r");
  const inline = args.filter((word, at) => /[("'`]/.test(word) || (isInline && at === first)).flatMap(byCode);
  if (isInline) return [...inline, ...guesses(args.slice(first + 1))];
  if (script === SOME_PIPE) return code(SOME_WORDS);
  if (script === undefined || STANDARD_INPUT.test(script)) return [...inline, ...byCode(input ?? "")];
  return [
    ...inline,
    { words: args.slice(first), isSure: false },
    ...RUNS_NOTHING.test(script) ? [] : guesses(args.slice(first + 1)),
  ];
}

/** An alias is given more words wherever it is used. */
function byGitSetting(name: string, value: string): Run[] {
  if (!/^alias\./i.test(name)) return /^(user|commit)\./.test(name) ? [] : guessLine(`x=${value}`);
  return code(`${value.startsWith("!") ? value.slice(1) : `git ${value}`} ${SOME_WORDS}`);
}

function byGit(args: string[]): Run[] {
  const at = gitSubcommandAt(args);
  const [subcommand, ...rest] = args.slice(at);
  const runs = args.slice(0, at).flatMap((word) => {
    const [, name, value] = /^(?:--config-env=)?([^=]+\.[^=]+)=(.*)$/s.exec(word) ?? [];
    return name ? byGitSetting(name, args.some((it) => it.startsWith("--config-env")) ? SOME_WORDS : value!) : [];
  });
  const after = (word: string): string[] => rest.includes(word) ? rest.slice(rest.indexOf(word) + 1) : [];
  switch (subcommand) {
    case "config": {
      const name = rest.findIndex((word) => /^\w+\.\S+$/.test(word));
      return name < 0 || !rest[name + 1] ? runs : [...runs, ...byGitSetting(rest[name]!, rest[name + 1]!)];
    }
    case "submodule":
      return [...runs, ...wrapped(after("foreach"), { ...IN_PROJECT, joins: true }, null)];
    case "bisect":
      return [...runs, ...wrapped(after("run"), IN_PROJECT, null)];
    case "rebase":
    case "difftool":
    case "filter-branch":
      return [...runs, ...optionLines(rest, /^(-[ikmrfq]*x|--(exec?|extcmd|setup|(?!subdirectory)\w+-filter)(?==|$))/)];
    case "for-each-repo":
      return [...runs, { words: ["git", ...rest], isSure: true }, {
        words: ["git", ...rest.slice(gitSubcommandAt(rest))],
        isSure: true,
      }];
    default:
      return [...runs, ...optionLines(rest, /^--(upload-pack|receive-pack|exec|open-files-in-pager)(?==)/)];
  }
}

function byTool(program: string, args: string[], input: string | null): Run[] {
  if (args[0] === "eval" || /^(-e|--eval)$/.test(args[0] ?? "")) return args.slice(1).flatMap(byCode);
  const at = args.findIndex((word) => /^(exec|run|x|dlx)$/.test(word));
  const operands = (at < 0 ? args : args.slice(0, at))
    .filter((word, at) => isOperand(word) && !/^-[^=]*$/.test(args[at - 1] ?? ""));
  if (operands.slice(0, 2).some((word) => QUIET_SUBCOMMANDS.test(word))) {
    return optionLines(args, /^--?(tool)?exec(?==|$)/);
  }
  if (at < 0) return guesses(args.slice(args.findIndex(isOperand) + 1));
  const rest = args.slice(at + 1);
  if (CONTAINER_TOOLS.test(program)) {
    if (rest.includes("--")) return [...wrapped(rest.slice(rest.indexOf("--")), IN_PROJECT, input), ...guesses(rest)];
    const entry = /(?:^| )--entrypoint[ =](\S+)/.exec(rest.join(" "))?.[1];
    const words = rest.slice(commandAt(rest, IN_CONTAINER).at);
    return [...wrapped(rest, IN_CONTAINER, input), ...entry ? [{ words: [entry, ...words], isSure: true }] : []];
  }
  if (args[at] === "run" && !RUNS_COMMANDS.test(program)) return guesses(rest.slice(1));
  const takesOperands = /^(mise|direnv)$/.test(program);
  return [...wrapped(rest, IN_PROJECT, input), ...takesOperands ? guesses(rest) : []];
}

function byFind(args: string[]): Run[] {
  return args.flatMap((word, at): Run[] => {
    if (!/^-(exec|ok)(dir)?$/.test(word)) return [];
    const end = args.findIndex((it, index) => index > at && (it === ";" || (it === "+" && args[index - 1] === "{}")));
    const words = args.slice(at + 1, end < 0 ? undefined : end).map((it) => it.replaceAll("{}", `${SOME_TEXT}{}`));
    return [{ words, isSure: true }];
  });
}

/** The few ways in which a program that runs nothing can be made to. */
function byQuietProgram(program: string, args: string[]): Run[] {
  if (program === "man") return optionLines(args, /^(-P|--pager)/);
  if (program === "rg" || program === "sort") return optionLines(args, /^--(pre|compress-program)(?==|$)/);
  if (/^(export|declare|local|readonly)$/.test(program)) return args.flatMap(guessLine);
  // These evaluate the subscript in a variable's name.
  const evaluates = /^(test|\[|read|unset|wait)$/.test(program) || (program === "printf" && args[0] === "-v");
  return evaluates ? args.filter((word) => /^\w+\[/.test(word)).flatMap(guessLine) : [];
}

/** `input` is null where the line gives the command none. */
export function runsOf([name = "", ...args]: string[], input: string | null, isSure: boolean): Run[] {
  const program = programName(name);
  if (RUNS_NOTHING.test(program)) return byQuietProgram(program, args);
  if (program === "command" && /^-[vV]$/.test(args[0] ?? "")) return [];
  if (SHELL_PROGRAMS.test(program)) return byShell(args, input);
  if (LANGUAGES.test(program)) return byInterpreter(program, args, input);
  if (TOOLS.test(program)) return byTool(program, args, input);
  const wrapper = wrapperNamed(program);
  switch (program) {
    case "git":
      return byGit(args);
    case "find":
      return byFind(args);
    case "source":
    case ".":
      return isSure ? byShell(args, input) : [];
    case "eval":
      // As another program's subcommand, `eval` seldom means the shell's.
      return [{ line: args.slice(args[0] === "--" ? 1 : 0).join(" "), reading: isSure ? "code" : "guess", input }];
    case "trap":
      return code(args.find((word) => !word.startsWith("-")));
    case "alias":
      return args.flatMap((word) => word.includes("=") ? code(`${word.replace(/^[^=]*=/, "")} ${SOME_WORDS}`) : []);
    case "at":
    case "batch":
      return code(input);
    case "su":
    case "runuser":
    case "sg":
    case "script": {
      const lines = optionLines(args, /^(-[a-z]*?c|--command)/, input);
      return [...lines.length > 0 ? lines : code(input), ...guesses(args)];
    }
    case "xargs":
    case "parallel":
      return completed(args, wrapper!, input);
    case "env": {
      const at = args.slice(0, commandAt(args, wrapper!).at).findIndex((word) =>
        /^(-[iv]*S|--split-string)/.test(word)
      );
      if (at < 0) break;
      const line = args.slice(at).join(" ").replace(/^(-[iv]*S|--split-string=?)/, "").replaceAll("\\_", " ");
      return [...code(`env ${line}`, input), ...guesses(args.slice(at + 1))];
    }
    case "flock":
      if (/^(-c|--command)$/.test(args.at(-2) ?? "")) return code(args.at(-1), input);
      break;
    case "tmux": {
      const opens = /^(new|new-session|new-window|neww|split-window|splitw|run|run-shell)$/;
      const rest = args.some((word) => opens.test(word))
        ? args.slice(args.findIndex((word) => opens.test(word)) + 1)
        : [];
      return [...wrapped(rest, IN_TMUX, null), ...guesses(args)];
    }
    case "sed":
    case "gsed":
      return args.flatMap((word) => guessLine(/^[\d$]*e\s(.+)/s.exec(word)?.[1] ?? ""));
  }
  if (wrapper) return wrapped(args, wrapper, input);
  // Whoever guessed at this command has tried its later words too.
  return isSure ? [{ file: name }, ...guesses(args), ...guessLine(input ?? "")] : [{ file: name }];
}
