import { z } from "zod";
import { BaseUrl, VariableName } from "./values.ts";

const SlackChannel = z.string().regex(/^[A-Z0-9]+$/, "must be the channel's id, such as C0123456789, and not its name");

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
};

export type ChatConfig = z.infer<z.ZodObject<typeof CHAT_KEYS>>;

export const CHANNEL_NAMES = ["slack", "telegram", "ntfy"] as const;
export type ChannelName = (typeof CHANNEL_NAMES)[number];

/** The environment variables that hold a channel's tokens, by the key that names each. */
export function tokenVariables(config: ChatConfig, channel: ChannelName): Record<string, string> {
  return Object.fromEntries(Object.entries(config[channel] ?? {}).filter(([key]) => key.endsWith("token_env")));
}
