/** An outside request as an act for the policy. */
import type { AskedCall } from "../contract/mod.ts";
import type { Act } from "./intent.ts";
import { readingsOf } from "./readings.ts";

/** The folder that its paths start from; empty if it does not say. */
export function folderOf({ detail, metadata }: AskedCall): string {
  return detail?.cwd ?? (typeof metadata?.cwd === "string" ? metadata.cwd : "");
}

/** Reading a command loads a parser, so `isRead` is false where the policy has no rules. */
export async function outsideAct(asked: AskedCall, isRead = true): Promise<Act> {
  const { tool = "", arguments: args = {}, detail = {} } = asked;
  const readings = isRead ? await readingsOf(tool, args, detail, folderOf(asked)) : [];
  return { tool, args, intent: { effect: "connector", service: "outside", title: tool, readings } };
}
