import { z } from "zod";
import { ServerInfo, VERSION } from "../src/contract/mod.ts";
import { defaultWorkspaceOf } from "../src/engine/sessions/members.ts";
import { route } from "../src/http/route.ts";
import { SCRIPTED } from "../src/models/catalogue.ts";
import { withHealthTimeout } from "../src/http/health.ts";

export const serverRoutes = [
  route({
    method: "GET",
    path: "/healthz",
    name: "health",
    summary: "Say whether the server can read and write its database",
    access: "anyone",
    reply: z.object({ status: z.literal("ok") }),
    async handle({ services }) {
      await withHealthTimeout(services.store.check());
      return { status: "ok" as const };
    },
  }),
  route({
    method: "GET",
    path: "/metrics",
    name: "getMetrics",
    summary: "Get this server's metrics, for Prometheus",
    access: "metrics",
    produces: "text/plain",
    async handle({ services }) {
      const headers = { "Content-Type": "text/plain; version=0.0.4; charset=utf-8", "Cache-Control": "no-store" };
      return new Response(await services.metrics.text(), { headers });
    },
  }),
  route({
    method: "GET",
    path: "/v1/server",
    name: "getServer",
    summary: "Get the server's version and what a new session gets by default",
    access: "member",
    reply: ServerInfo,
    async handle({ services: { config, engine }, caller }) {
      const { defaults, toolbox, models } = engine;
      const workspace = caller.scope === "member"
        ? await defaultWorkspaceOf(engine, caller.person!)
        : defaults.workspace;
      return {
        version: VERSION,
        workspace: workspace ?? "",
        model: defaults.script ? SCRIPTED : defaults.model,
        approval_mode: config.approval_mode,
        providers: models.readyProviders(),
        sandbox: toolbox.sandbox(),
        mcp_servers: Object.keys(config.mcp).filter((name) => caller.scope === "admin" || config.mcp[name]!.members),
        chats: (["slack", "telegram"] as const).filter((name) => config[name]),
      };
    },
  }),
];
