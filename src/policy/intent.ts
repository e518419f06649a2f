import type { Arguments } from "../contract/mod.ts";
import type { Ask } from "../inbox/ask.ts";
import type { CommandLine } from "../support/commands/command-line.ts";

/** What a call would do, as far as the policy needs to know. Paths are absolute, with every link resolved. */
export type Intent =
  | { effect: "read"; path: string }
  /** `linkedFrom` lists the workspace's protected names that are links to this file. */
  | { effect: "write"; path: string; linkedFrom?: string[] }
  /**
   * Without `line`, no allow rule covers it. `sandboxed` means that it would run confined, and `unconfined` that it
   * would not, although nobody has turned the sandbox off.
   */
  | {
    effect: "command";
    command: string;
    cwd: string;
    background?: boolean;
    line?: CommandLine;
    sandboxed?: boolean;
    unconfined?: boolean;
  }
  | { effect: "fetch"; url: string; site: string }
  /**
   * Acts on an outside service. `service` differs whenever the same call would go somewhere else, and holds no secret.
   * `subject` is what a rule's pattern is matched against. `ungated` means that the tool was defined as needing no
   * approval. `readings` are what else it is known to be, and `annotations` what its MCP server says of the tool.
   */
  | {
    effect: "connector";
    title: string;
    service: string;
    subject?: string;
    ungated?: boolean;
    readings?: Reading[];
    annotations?: Arguments;
  }
  /** The call is itself a request to a person. */
  | { effect: "ask"; ask: Ask; subjects?: string[] }
  /** The call only reports how things stand, as when it asks for what it already has. */
  | { effect: "none"; result: string };

/** What the policy judges. `args` are those that the tool would run with. */
export interface Act {
  tool: string;
  args: Arguments;
  intent: Intent;
}

/** An act as a call of `tools`, the first of which is the nearest. A null intent may be anything that they can do. */
export interface Reading {
  tools: string[];
  args: Arguments;
  intent: Intent | null;
}
