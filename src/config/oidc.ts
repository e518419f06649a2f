import { z } from "zod";
import { HttpUrl, VariableName } from "./values.ts";

const Names = z.array(z.string().min(1)).default([]);

/** Over plain HTTP, whoever is on the way could log in as anybody. */
const Issuer = HttpUrl.refine(
  (url) => /^(https:|http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$))/i.test(url),
  "must begin with https://, unless it is on this machine",
);

/** `[oidc]` in config.toml. */
export const Oidc = z.strictObject({
  issuer: Issuer,
  client_id: z.string().min(1),
  client_secret_env: VariableName.optional(),
  scopes: z.array(z.string().regex(/^\S+$/, "must be one scope")).optional(),
  groups_claim: z.string().min(1).optional(),
  allow_groups: Names,
  allow_domains: z.array(z.string().regex(/^[a-z0-9.-]+$/i, "must be a domain such as example.com").toLowerCase())
    .default([]),
  admin_groups: Names,
  recheck_days: z.number().positive().max(36_500).default(30),
});
export type Oidc = z.infer<typeof Oidc>;

export function recheckMs({ recheck_days }: Oidc): number {
  return Math.ceil(recheck_days * 86_400_000);
}
