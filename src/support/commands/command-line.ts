import { LIMITS } from "../../contract/limits.ts";
import { defineJob } from "../jobs/job.ts";
import { plainSpellings } from "./plain.ts";
import { type Naming, scriptNames } from "./script-names.ts";
import { CommandSearch } from "./search.ts";

/** A command line as rules see it. */
export interface CommandLine {
  /**
   * For allow rules: each command, as written and with needless quotes dropped. Null unless these commands are all
   * that the line does: no substitution, no redirection to a file, no variable, no syntax beyond lists and pipes.
   */
  plain: string[][] | null;
  /**
   * For deny and ask rules: every command that can be found anywhere in the line, in each of its spellings. Null if
   * they could not all be found within the limits, so that the line may hold any command.
   */
  parts: string[] | null;
  /**
   * For deny and ask rules: commands of which the text gives only the start, such as "git " for `git $x`. The empty
   * string means that the program itself cannot be known.
   */
  starts: string[];
  /** For consent: the files that it runs, as far as its text names them. */
  scripts: Naming[];
}

export const TOO_COMPLEX: CommandLine = { plain: null, parts: null, starts: [""], scripts: [] };

/** The parser's time is not linear in the line's length, so the server calls this only through `commandLineJob`. */
export function readCommandLine(line: string): CommandLine {
  try {
    const search = new CommandSearch();
    search.addPart(line.trim());
    const isParsed = search.readLine(line, "code", 0, null);
    return {
      plain: isParsed ? plainSpellings(line) : null,
      parts: [...search.parts],
      starts: [...search.starts],
      scripts: scriptNames(search.commands).slice(0, LIMITS.commandLineParts),
    };
  } catch {
    return TOO_COMPLEX; // One of our limits was passed, or the stack's.
  }
}

/** What makes the parser slow is nesting, and a short line with few brackets has little room for that. */
export function isQuickToRead(line: string): boolean {
  return line.length <= 500 && line.replace(/[^({[`]/g, "").length <= 4;
}

export const commandLineJob = defineJob(import.meta.url, readCommandLine);
