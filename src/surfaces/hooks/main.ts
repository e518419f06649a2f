/**
 * What the entries that `connect` writes start, as `main.ts AGENT [--policy-only]`. It is `holdpoint hook` without the
 * parser of the command line, which would add a sixth to the time that the agent waits at every call.
 */
import { LIMITS } from "../../contract/limits.ts";
import type { AgentId } from "./agents.ts";
import { hook } from "./hook.ts";

const [id, flag] = Deno.args;
Deno.exit(await hook(id as AgentId, { timeoutSeconds: LIMITS.hookWaitSeconds, policyOnly: flag === "--policy-only" }));
