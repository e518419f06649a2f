import { z } from "zod";
import { LIMITS, RequestKind } from "../contract/mod.ts";
import { BUDGET_KEYS } from "./budget.ts";
import { CHAT_KEYS } from "./chat.ts";
import { Oidc } from "./oidc.ts";
import { PERMISSION_KEYS } from "./permissions.ts";
import { POLICY_KEYS } from "./policy.ts";
import { Providers } from "./providers.ts";
import { HttpUrl, Seconds, VariableName } from "./values.ts";

const timeouts = Object.fromEntries(RequestKind.options.map((kind) => [kind, Seconds.default(0)]));
const Origins = z.array(HttpUrl.overwrite((url) => URL.parse(url)?.origin ?? url)).default([]);
const AtOnce = z.int().min(1).max(100_000);
const Contact = z.url({ protocol: /^(https|mailto)$/, error: "must be a mailto: or https:// URL" });

/** config.toml. */
export const Config = z.strictObject({
  model: z.string().trim().min(1).optional(),
  allowed_origins: Origins,
  retention_days: z.number().min(0).max(36_500).default(0),
  audit_days: z.number().min(0).max(36_500).default(0),
  limits: z.strictObject({
    model_calls: AtOnce.default(LIMITS.modelCalls),
    commands: AtOnce.default(LIMITS.commands),
  }).prefault({}),
  gateway: z.strictObject({ hold_seconds: z.number().min(0).max(LIMITS.waitSeconds).default(45) }).prefault({}),
  providers: Providers.default({}),
  timeouts: z.strictObject(timeouts as Record<RequestKind, z.ZodDefault<typeof Seconds>>).prefault({}),
  webhooks: z.array(z.strictObject({ url: HttpUrl, secret_env: VariableName })).default([]),
  push: z.strictObject({ services: Origins, contact: Contact.optional() }).prefault({}),
  oidc: Oidc.optional(),
  ...POLICY_KEYS,
  ...PERMISSION_KEYS,
  ...BUDGET_KEYS,
  ...CHAT_KEYS,
});
export type Config = z.infer<typeof Config>;

/** The settings that hold from a start to a stop. The policy can be reloaded, so it is reached by its own holder. */
export type FixedConfig = Omit<Config, keyof typeof POLICY_KEYS>;
