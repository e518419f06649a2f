import type { FixedConfig } from "../config/schema.ts";
import type { Redactor } from "../config/secrets.ts";
import type { Arguments } from "../contract/mod.ts";
import type { PolicyHolder } from "../policy/loaded.ts";
import type { Store } from "../store/store.ts";
import type { Hub } from "../store/subscriptions/hub.ts";
import type { Clock } from "../support/clock.ts";
import type { Log } from "../support/log.ts";
import type { ToolDefinition } from "../tools/mcp/client.ts";
import type { LegResult } from "../tools/mcp/leg.ts";
import type { CallOptions } from "../tools/mcp/open-call.ts";
import type { RunContext } from "../tools/tool.ts";

export interface UpstreamTool {
  definition: ToolDefinition;
  /** Gives the arguments to send, or throws a Problem that says what is wrong with them. */
  parse(args: Arguments): Arguments;
}

/** One token's use of one server of `[mcp]`. No two tokens share a process or an MCP session. */
export interface Upstream {
  name: string;
  /** Differs for a server of the same name with other settings. */
  identity: string;
  /** What it last offered. Undefined until it has started once. */
  readonly tools: UpstreamTool[] | undefined;
  /** Whether it has stopped, or has said that its tools have changed, since they were listed. */
  readonly hasChanged: boolean;
  /** Whether it is a command that has yet to start, or fail to, for the first time. */
  readonly isFirstStart: boolean;
  /** Starts it if need be, and brings `tools` up to date. Throws why it cannot be reached. */
  ready(maxAgeMs?: number): Promise<void>;
  /** Throws a MayHaveRun or an ErrorReply, or any other error if the call was not sent. */
  call(tool: UpstreamTool, args: Arguments, options: CallOptions, input?: RunContext["input"]): Promise<LegResult>;
  redact(text: string): string;
}

export interface Upstreams {
  /** Undefined if this process has no server of that name. */
  of(tokenId: string, server: string): Promise<Upstream | undefined>;
}

/** All that the gateway touches outside itself. It is passed in, so that the simulation can stand in for it. */
export interface Context {
  store: Store;
  hub: Hub;
  config: FixedConfig;
  policy: PolicyHolder;
  upstreams: Upstreams;
  redactor: Redactor;
  presence: { id: string; isDead(processId: string): boolean };
  clock: Clock;
  log: Log;
}
