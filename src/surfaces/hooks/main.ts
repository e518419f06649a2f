/**
 * What the entries that `connect` writes start, as `main.ts AGENT [--policy-only] [--project=DIR]`. It is `holdpoint hook` without the
 * parser of the command line, which would add a sixth to the time that the agent waits at every call.
 */
import { LIMITS } from "../../contract/limits.ts";
import type { AgentId } from "./agents.ts";
import { hook } from "./hook.ts";

const [id, ...flags] = Deno.args;
const policyOnly = flags.includes("--policy-only");
const scope = flags.find((flag) => flag.startsWith("--project="));
Deno.exit(await hook(id as AgentId, { timeoutSeconds: LIMITS.hookWaitSeconds, policyOnly, scope }));
