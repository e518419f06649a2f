import { z } from "zod";
import { defineFileChange } from "./file-change.ts";
import { PathArgument } from "../paths.ts";

export const writeFile = defineFileChange({
  name: "write_file",
  description:
    "Create a file, or replace all of one. Missing folders are made. To change part of a file, use edit_file.",
  schema: z.object({ path: PathArgument, content: z.string() }),
  replacesAll: true,
  apply: ({ content }) => new TextEncoder().encode(content),
});
