import { z } from "zod";
import { BaseUrl, VariableName } from "./values.ts";

const SlackChannel = z.string().regex(/^[A-Z0-9]+$/, "must be the channel's id, such as C0123456789, and not its name");

const Sender = z.string().regex(
  /^([^\p{Cc}<>]*<[^\s<>@]+@[^\s<>@]+>|[^\s<>@,;]+@[^\s<>@,;]+)$/u,
  'must be one address, such as "Holdpoint <holdpoint@example.com>"',
);

/** The keys of config.toml that say which chat services get requests. */
export const CHAT_KEYS = {
  public_url: BaseUrl.optional(),
  slack: z.strictObject({
    bot_token_env: VariableName.default("SLACK_BOT_TOKEN"),
    app_token_env: VariableName.default("SLACK_APP_TOKEN"),
    channel: SlackChannel.optional(),
    api_url: BaseUrl.default("https://slack.com/api"),
  }).optional(),
  telegram: z.strictObject({
    token_env: VariableName.default("TELEGRAM_TOKEN"),
    api_url: BaseUrl.default("https://api.telegram.org"),
  }).optional(),
  ntfy: z.strictObject({ url: BaseUrl, token_env: VariableName.optional() }).optional(),
  email: z.strictObject({ smtp_url_env: VariableName.default("SMTP_URL"), from: Sender }).optional(),
};

export type ChatConfig = z.infer<z.ZodObject<typeof CHAT_KEYS>>;

export const CHANNEL_NAMES = ["slack", "telegram", "ntfy", "email"] as const;
export type ChannelName = (typeof CHANNEL_NAMES)[number];

/** The environment variables that hold a channel's credentials, by the key that names each. */
export function tokenVariables(config: ChatConfig, channel: ChannelName): Record<string, string> {
  return Object.fromEntries(Object.entries(config[channel] ?? {}).filter(([key]) => key.endsWith("_env")));
}
