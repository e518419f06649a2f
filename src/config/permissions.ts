import { z } from "zod";
import { ApprovalMode, LIMITS, siteOf } from "../contract/mod.ts";
import { ConfiguredServers } from "./mcp.ts";
import { BaseUrl, HttpUrl } from "./values.ts";

/** Unlike a granted site, this may be an IP address. */
const PrivateSite = z.string().trim().transform((text, context) => {
  const url = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (url && !url.hostname.includes("*")) return siteOf(url);
  context.addIssue({ code: "custom", message: "must be one host and its port, such as localhost:3000" });
  return z.NEVER;
});

const PLATFORMS = ["linux-x86_64", "linux-aarch64", "darwin-x86_64", "darwin-aarch64"] as const;

const Download = z.strictObject({
  url: HttpUrl,
  sha256: z.string().trim().toLowerCase().overwrite((digest) => digest.replace(/^sha256:/, ""))
    .regex(/^[0-9a-f]{64}$/, "must be 64 hexadecimal digits"),
  /** The program's path inside the download, if that is an archive. */
  path: z.string().regex(/^[^-]/, "must be a path inside the archive").optional(),
});
export type Download = z.infer<typeof Download>;

const FileName = z.string().regex(/^\w[\w.+-]{0,99}$/, "may have only letters, digits and . _ + -");
const downloads = Object.fromEntries(PLATFORMS.map((platform) => [platform, Download.optional()]));

const CatalogueEntry = z.strictObject({
  version: FileName,
  summary: z.string().max(LIMITS.titleChars).default(""),
  platforms: z.strictObject(downloads),
});

/** The keys of config.toml that say what the agent may do, and with what. */
export const PERMISSION_KEYS = {
  approval_mode: ApprovalMode.default("ask"),
  reviewer_model: z.string().trim().min(1).optional(),
  sandbox: z.enum(["auto", "required", "off"]).default("auto"),
  private_sites: z.array(PrivateSite).default([]),
  mcp: ConfiguredServers.default({}),
  github: z.strictObject({ base_url: BaseUrl.default("https://api.github.com") }).prefault({}),
  tools: z.record(FileName, CatalogueEntry).default({}),
};
