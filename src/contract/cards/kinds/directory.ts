import type { RequestOf } from "../../request.ts";
import type { Action, Card, Field } from "../card.ts";
import { ALLOW, DECISION_FORM, DENY, reasonFacts } from "../parts.ts";

const ALLOW_READING: Action = {
  id: "allow_read",
  label: "Allow reading only",
  keys: ["r"],
  keyLabel: "read-only",
  answer: { decision: "allow", writable: false },
};

export function directoryCard({ detail: { path, writable }, reason }: RequestOf<"directory">): Card {
  const note = writable ? "read and write" : "read only";
  const allowing = writable ? [ALLOW, ALLOW_READING] : [ALLOW];
  const fields: Field[] = [
    {
      type: "text",
      id: "path",
      label: "Folder",
      initial: path ?? "",
      format: "path",
      required: true,
      whenEmpty: "No folder was named, so type the path of one.",
    },
    {
      type: "flag",
      id: "writable",
      label: "Writable",
      description: "The agent may change what is in it",
      initial: writable,
    },
  ];
  return {
    heading: "Folder access needed",
    summary: [`${writable ? "Read and write" : "Read"} a folder for the rest of this session`],
    body: [{
      type: "list",
      items: [path ? { name: path, format: "path", note } : { name: "A folder of your choice", note }],
    }],
    facts: reasonFacts(reason),
    asks: "decision",
    actions: path ? [...allowing, DENY] : [DENY],
    form: {
      ...DECISION_FORM,
      prompt: `Which folder may the agent ${writable ? "read and write" : "read"}? ${reason ?? ""}`.trim(),
      fields,
      answer: (values) => ({ decision: "allow", path: String(values.path), writable: values.writable === true }),
    },
    alwaysForSession: true,
  };
}
