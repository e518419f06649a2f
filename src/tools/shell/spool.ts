import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { ifThere, isMissing } from "../../support/files.ts";
import { groupIsRunning, isRunning, signalGroup } from "./processes.ts";

const VOID = "void\n";

/** The folder in which one run of a command leaves its traces: `claim`, `output`, `status` and `timeout`. */
export class Spool {
  readonly outputPath: string;
  #group: number | null = null;

  constructor(readonly folder: string) {
    this.outputPath = join(folder, "output");
  }

  create(): void {
    Deno.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  /** A wrapper that starts after this finds no folder to claim, and runs nothing. */
  remove(): void {
    ifThere(() => Deno.removeSync(this.folder, { recursive: true }));
  }

  /** Takes the claim unless a wrapper has. True means that the command has not run from here, and never will. */
  preventStart(): boolean {
    try {
      Deno.writeTextFileSync(join(this.folder, "claim"), VOID, { createNew: true });
      return true;
    } catch (error) {
      if (!(error instanceof Deno.errors.AlreadyExists) && !isMissing(error)) throw error;
      return this.#read("claim") === VOID;
    }
  }

  /** The wrapper's process group, once it has written its claim. */
  group(): number | null {
    return this.#group ??= this.#number("claim");
  }

  exitCode(): number | null {
    return this.#number("status");
  }

  timedOut(): boolean {
    return existsSync(join(this.folder, "timeout"));
  }

  wrapperIsRunning(): boolean {
    const group = this.group();
    return group !== null && isRunning(group, basename(this.folder));
  }

  /** Signals the command and all that it started, if they are provably still ours. */
  signal(signal: "SIGTERM" | "SIGKILL"): void {
    const group = this.group();
    if (group !== null && (this.wrapperIsRunning() || groupIsRunning(group, basename(this.folder)))) {
      signalGroup(group, signal);
    }
  }

  #read(name: string): string | null {
    return ifThere(() => Deno.readTextFileSync(join(this.folder, name)));
  }

  /** The line end shows that the number was written whole. */
  #number(name: string): number | null {
    const text = this.#read(name) ?? "";
    return /^\d+\n$/.test(text) ? parseInt(text) : null;
  }
}
