import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { Image, McpServers, NewPrompt } from "../../contract/mod.ts";
import { invalidParams } from "./errors.ts";
import { fenced } from "./markdown.ts";

export function absolute(cwd: string): string {
  if (isAbsolute(cwd)) return cwd;
  throw invalidParams(`cwd must be an absolute path, not ${JSON.stringify(cwd)}.`);
}

/** The tools take paths, not URIs. A fragment, with which editors mark a selection, is kept. */
function nameOf(uri: string): string {
  try {
    return fileURLToPath(uri) + new URL(uri).hash;
  } catch {
    return uri;
  }
}

/** A mention stays where it was typed, and the text that came with it goes at the end. */
export function promptOf(blocks: { type: string }[]): NewPrompt {
  let text = "";
  const attached: string[] = [];
  const images: Image[] = [];
  const addImage = (type: string, data: string): void =>
    void images.push({ media_type: type.toLowerCase().replace("/jpg", "/jpeg") as Image["media_type"], data });
  const mention = (uri: string): void => void (text += `${/\S$/.test(text) ? " " : ""}[${nameOf(uri)}]`);

  for (const [at, block] of (blocks as ContentBlock[]).entries()) {
    if (block.type === "text") text += (blocks[at - 1]?.type === "text" && /\S$/.test(text) ? "\n" : "") + block.text;
    else if (block.type === "image") addImage(block.mimeType, block.data);
    else if (block.type === "resource_link") mention(block.uri);
    else if (block.type === "resource") {
      const { resource } = block;
      mention(resource.uri);
      if ("text" in resource) attached.push(`[${nameOf(resource.uri)}]:\n${fenced(resource.text)}`);
      else if (/^image\/(png|jpeg|gif|webp)$/.test(resource.mimeType ?? "")) {
        addImage(resource.mimeType!, resource.blob);
      } else attached.push(`[${nameOf(resource.uri)}] is binary, and is not attached.`);
    } else throw invalidParams(`A prompt cannot hold ${block.type} content: only text, images and files.`);
  }
  return { prompt: [text, ...attached].join("\n\n"), images };
}

type Pairs = { name: string; value: string }[];

/** The fields that both versions give an MCP server. */
interface EditorServer {
  type?: string;
  name: string;
  command?: string;
  args?: string[];
  env?: Pairs;
  url?: string;
  headers?: Pairs;
}

function recordOf(pairs: Pairs = []): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

/** Editors allow any name, and ours become part of tool names. */
export function mcpServersOf(given: object[] = []): McpServers {
  const servers = new Map<string, McpServers[string]>();
  for (const { type = "stdio", name, command, args, env, url, headers } of given as EditorServer[]) {
    if (type !== "stdio" && type !== "http") {
      throw invalidParams(`The MCP server ${JSON.stringify(name)} uses ${type}; Holdpoint takes stdio and http.`);
    }
    const base = name.replace(/[^A-Za-z0-9-]+/g, "_").replace(/^_|_$/g, "").slice(0, 36) || "server";
    let key = base;
    for (let count = 2; servers.has(key); count++) key = `${base}-${count}`;
    servers.set(key, type === "http" ? { url, headers: recordOf(headers) } : { command, args, env: recordOf(env) });
  }
  return Object.fromEntries(servers);
}
