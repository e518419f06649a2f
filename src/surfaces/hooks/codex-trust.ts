/**
 * Codex skips, without a word, a hook whose hash is not under `hooks.state` in the user's config.toml. A hook's key
 * there holds its position, so when ours come or go, the entries of the user's own hooks have to move with them.
 */
import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import { z } from "zod";
import { SettingsError } from "../../config/file.ts";
import { parseToml } from "../../config/toml.ts";
import { sha256 } from "../../support/ids.ts";
import { groupsByEvent, type Handler, handlersIn, isOurs, type Settings } from "./entries.ts";

const CodexConfig = z.looseObject({
  features: z.looseObject({ hooks: z.boolean().optional(), codex_hooks: z.boolean().optional() }).optional(),
  projects: z.record(z.string(), z.looseObject({ trust_level: z.string().optional() })).optional(),
  hooks: z.looseObject({ state: z.record(z.string(), z.unknown()).optional() }).optional(),
});
export type CodexConfig = z.infer<typeof CodexConfig>;

export function parseCodexConfig(path: string, text: string): CodexConfig {
  return parseToml(path, text, CodexConfig);
}

interface Placed {
  key: string;
  event: string;
  handler: unknown;
}

function placedHandlers(hooksPath: string, settings: Settings): Placed[] {
  return Object.entries(groupsByEvent(hooksPath, settings)).flatMap(([name, groups]) => {
    const event = name.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    return groups.flatMap((group, groupAt) =>
      handlersIn(group).map((handler, at) => ({ key: `${hooksPath}:${event}:${groupAt}:${at}`, event, handler }))
    );
  });
}

/** Codex hashes this JSON, with its keys in alphabetical order. */
function trustedHash(event: string, { command, onFailure, statusMessage, timeout, type }: Handler): string {
  const identity = { event_name: event, hooks: [{ async: false, command, onFailure, statusMessage, timeout, type }] };
  return `sha256:${sha256(JSON.stringify(identity))}`;
}

/** The key, if `table` is a `[hooks.state."KEY"]` table. */
function stateKeyOf(table: string): string | undefined {
  try {
    return Object.keys(CodexConfig.parse(parse(table.split("\n", 1)[0]!)).hooks?.state ?? {})[0];
  } catch {
    return undefined;
  }
}

/** The comments at the end of a table, which speak of what follows it. */
function trailingComments(table: string): string {
  const lines = table.split("\n");
  const rest = lines.slice(lines.findLastIndex((line) => !/^\s*(#|$)/.test(line)) + 1).join("\n");
  return rest.trim() ? rest : "";
}

/** The text is edited table by table, so that comments and layout stay. */
function withState(text: string, dropped: Set<string>, added: Record<string, unknown>): string {
  const kept = text.split(/^(?=[ \t]*\[)/m)
    .map((table) => dropped.has(stateKeyOf(table) ?? "") ? trailingComments(table) : table);
  const tables = Object.entries(added).map(([key, value]) => stringify({ hooks: { state: { [key]: value } } }));
  return [kept.join(""), ...tables].map((part) => part.trimEnd()).filter(Boolean).map((part) => `${part}\n`).join("\n");
}

function parsedOrNull(text: string): object | null {
  try {
    return parse(text);
  } catch {
    return null;
  }
}

/** Each header, assignment, comment or blank line. An assignment may take several lines. */
function statementsOf(text: string): string[] {
  const statements = [""];
  for (const line of text.split(/(?<=\n)/)) {
    statements[statements.length - 1] += line;
    if (parsedOrNull(statements.at(-1)!)) statements.push("");
  }
  return statements;
}

/** An inline table cannot be added to. So all of `hooks` is written again, as tables at the end. */
function withHooksAsTables(text: string, hooks: object): string {
  let table: string | undefined;
  const kept = statementsOf(text).filter((statement) => {
    const [key] = Object.keys(parsedOrNull(statement) ?? {});
    if (/^\s*\[/.test(statement)) table = key;
    return key === undefined || (table ?? key) !== "hooks";
  });
  return `${kept.join("").trimEnd()}\n\n${stringify({ hooks }).trimEnd()}\n`.trimStart();
}

/** An empty `hooks` or `hooks.state` means the same as none. */
function meaningOf({ hooks: { state = {}, ...hooks } = {}, ...rest }: CodexConfig): unknown {
  return structuredClone({ rest, hooks, state });
}

/** The text of config.toml once the hooks file at `hooksPath` has changed from `before` to `after`. */
export function withTrust(
  config: { path: string; text: string },
  hooksPath: string,
  before: Settings,
  after: Settings,
): string {
  const parsed = parseCodexConfig(config.path, config.text);
  const state = parsed.hooks?.state ?? {};
  const oldKeys = new Map(placedHandlers(hooksPath, before).map(({ handler, key }) => [handler, key]));
  const dropped = new Set(oldKeys.values());
  const added: Record<string, unknown> = {};
  for (const { key, event, handler } of placedHandlers(hooksPath, after)) {
    if (oldKeys.get(handler) === key) {
      dropped.delete(key);
      continue;
    }
    dropped.add(key);
    const entry = isOurs(handler) ? { trusted_hash: trustedHash(event, handler) } : state[oldKeys.get(handler)!];
    if (entry) added[key] = entry;
  }
  if (dropped.size === 0) return config.text;
  const kept = Object.entries(state).filter(([key]) => !dropped.has(key));
  const hooks = { ...parsed.hooks, state: { ...Object.fromEntries(kept), ...added } };
  const text = [withState(config.text, dropped, added), withHooksAsTables(config.text, hooks)].find((edited) => {
    const result = parsedOrNull(edited);
    return result && isDeepStrictEqual(meaningOf(result as CodexConfig), meaningOf({ ...parsed, hooks }));
  });
  if (text !== undefined) return text;
  throw new SettingsError(
    `${config.path}: cannot record Codex's trust in the hook without changing something else. ` +
      'Write each entry of hooks.state as a table of its own, [hooks.state."KEY"], as Codex does.',
  );
}
