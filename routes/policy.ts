import { SettingsError } from "../src/config/file.ts";
import {
  AskedCall,
  LoadedPolicy,
  NewReplay,
  PastQuery,
  PolicyAnswer,
  PolicyQuestion,
  PolicyUsage,
  PolicyUsageQuery,
  Problem,
  ReplayPage,
  Suggestions,
} from "../src/contract/mod.ts";
import { checkCall } from "../src/engine/policy/check.ts";
import { replayPolicy } from "../src/engine/policy/replay.ts";
import { suggestRules } from "../src/engine/policy/suggest.ts";
import { policyUsage } from "../src/engine/policy/usage.ts";
import { route } from "../src/http/route.ts";
import { policyView } from "../src/policy/loaded.ts";

export const policyRoutes = [
  route({
    method: "GET",
    path: "/v1/policy",
    name: "getPolicy",
    summary: "Get the policy that is in force on this server",
    access: "admin",
    reply: LoadedPolicy,
    handle: ({ services }) => policyView(services.engine.policy.current),
  }),
  route({
    method: "POST",
    path: "/v1/policy/reload",
    name: "reloadPolicy",
    summary: "Read the policy from config.toml again, and judge the pending requests by it. A bad file changes nothing",
    access: "admin",
    reply: LoadedPolicy,
    async handle({ services, actor }) {
      await services.reloadPolicy(actor).catch((error) => {
        throw error instanceof SettingsError ? new Problem(422, "invalid_policy", error.message) : error;
      });
      return policyView(services.engine.policy.current);
    },
  }),
  route({
    method: "POST",
    path: "/v1/policy/check",
    name: "checkPolicy",
    summary: "Say what the policy would do with a call, and why. Nothing is stored",
    access: "admin",
    body: PolicyQuestion,
    verbatim: "all",
    reply: PolicyAnswer,
    handle: ({ services, body }) => checkCall(services.engine, body),
  }),
  route({
    method: "POST",
    path: "/v1/policy/replay",
    name: "replayPolicy",
    summary: "Say what a policy would have changed among past calls, a page at a time. Nothing is stored",
    access: "admin",
    body: NewReplay,
    verbatim: "all",
    reply: ReplayPage,
    handle: ({ services, body }) => replayPolicy(services.store, body),
  }),
  route({
    method: "GET",
    path: "/v1/policy/suggestions",
    name: "suggestRules",
    summary: "Suggest narrow allow rules for what people were often asked, and never refused or edited",
    access: "admin",
    query: PastQuery,
    reply: Suggestions,
    handle: ({ services: { store, engine }, query, http }) =>
      suggestRules(store, engine.policy.current, query, http.req.raw.signal),
  }),
  route({
    method: "GET",
    path: "/v1/policy/usage",
    name: "getPolicyUsage",
    summary: "Count what each rule has decided, and for each day the requests and how long people took to answer",
    access: "admin",
    query: PolicyUsageQuery,
    reply: PolicyUsage,
    handle: ({ services, query, http }) => policyUsage(services.engine, query, http.req.raw.signal),
  }),
  route({
    method: "POST",
    path: "/v1/inbox/check",
    name: "checkRequest",
    summary: "Say which rule would decide or route this request of the caller's. Nothing is stored",
    access: "request.file",
    body: AskedCall,
    verbatim: "all",
    reply: PolicyAnswer.pick({ rule: true }),
    async handle({ services, body, caller: { name, person } }) {
      const call = { tool: "", ...body, origin: "outside", person: person ?? undefined } as const;
      return { rule: (await checkCall(services.engine, call, name)).rule };
    },
  }),
];
