/** The tools that a token is offered, and the names that they go by. */
import { LIMITS } from "../contract/mod.ts";
import { actorOf, mayUseServer, type Principal } from "../policy/access.ts";
import { waitAtMost } from "../support/clock.ts";
import type { ToolDefinition } from "../tools/mcp/client.ts";
import { safeName } from "../tools/mcp/offer.ts";
import type { Context, Upstream, UpstreamTool } from "./context.ts";
import { isAlwaysDenied, situationOf } from "./judge.ts";
import { ASK_TOOL } from "./question.ts";
import { redactedJson, WAIT_TOOL } from "./results.ts";

/** Who asks, and at which address: `server` is set for /mcp/SERVER. */
export interface View {
  who: Principal;
  server?: string;
}

const OWN_TOOLS: ToolDefinition[] = [{
  name: WAIT_TOOL,
  description: "Wait for a call that was reported as not run yet, and get its real result. Call it again for as long " +
    "as it says to.",
  inputSchema: {
    type: "object",
    properties: { id: { type: "string", description: "The id that the earlier reply gave" } },
    required: ["id"],
  },
  annotations: { readOnlyHint: true },
}, ASK_TOOL];

/** A list that is no older than this is good enough for a client that asks, and for a name that it lacks. */
const FRESH_MS = 1000;

export function serversOf({ config }: Context, { who, server }: View): string[] {
  return Object.entries(config.mcp).filter(([name, settings]) =>
    name === (server ?? name) && mayUseServer(who, name, settings)
  )
    .map(([name]) => name);
}

function offeredName({ server }: View, upstream: Upstream, { definition }: UpstreamTool): string {
  return server ? definition.name : safeName(`${upstream.name}__`, definition.name);
}

/**
 * A server that is down or slow is listed as it last was, or not at all. A first start gets longer, since most clients
 * list only once and would never see its tools.
 */
export async function listTools(context: Context, view: View): Promise<ToolDefinition[]> {
  const upstreams = await Promise.all(
    serversOf(context, view).map(async (name) => (await context.upstreams.of(view.who.id, name))!),
  );
  await Promise.all(upstreams.map((upstream) => {
    const seconds = upstream.isFirstStart ? LIMITS.gatewayFirstListSeconds : LIMITS.gatewayListSeconds;
    return waitAtMost(seconds * 1000, upstream.ready(FRESH_MS).catch(() => {}), context.clock);
  }));
  const situation = (await situationOf(context, actorOf(view.who)))();
  const offered = upstreams.flatMap((upstream) =>
    (upstream.tools ?? []).filter(({ definition }) => !isAlwaysDenied(situation, upstream.name, definition))
      .map((tool) => ({ ...redactedJson(tool.definition, upstream.redact), name: offeredName(view, upstream, tool) }))
  );
  const byName = new Map([...offered.toReversed(), ...OWN_TOOLS].map((tool) => [tool.name, tool]));
  return [...offered, ...OWN_TOOLS].filter((tool) => byName.get(tool.name) === tool);
}

/** Null if there is none of that name. Throws if its server cannot be reached. */
export async function findTool(
  context: Context,
  view: View,
  name: string,
): Promise<{ upstream: Upstream; tool: UpstreamTool } | null> {
  let failure: unknown;
  for (const server of serversOf(context, view).filter((it) => view.server || name.startsWith(`${it}__`))) {
    const upstream = (await context.upstreams.of(view.who.id, server))!;
    const find = (): UpstreamTool | undefined => upstream.tools?.find((it) => offeredName(view, upstream, it) === name);
    // A call of a known tool may be a repeat, or may wait for days, so it does not depend on the server's being up.
    const known = find();
    if (!known) await upstream.ready(FRESH_MS).catch((error) => failure = error);
    else if (upstream.hasChanged) {
      await waitAtMost(LIMITS.gatewayListSeconds * 1000, upstream.ready().catch(() => {}), context.clock);
    }
    const tool = find();
    if (tool) return { upstream, tool };
  }
  if (failure) throw failure;
  return null;
}
