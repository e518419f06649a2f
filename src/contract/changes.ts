import { z } from "zod";
import { PageQuery } from "./page.ts";

export const ChangeStatus = z.enum(["added", "modified", "deleted"]);
export type ChangeStatus = z.infer<typeof ChangeStatus>;

export const ChangedFile = z.object({
  path: z.string().describe("Relative to the workspace"),
  status: ChangeStatus,
  diff: z.string().describe("Unified. If someone else changed the file in between, one diff follows another"),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** A change that was seen but not kept, so that it has no diff and a revert leaves it. */
export const Omission = z.object({
  path: z.string().nullable().describe("Null if it is not known which files a call changed"),
  reason: z.string(),
});
export type Omission = z.infer<typeof Omission>;

const Extent = z.object({
  covers: z.enum(["commands", "file_tools"])
    .describe("commands: the file tools, and what commands did to files that git does not ignore"),
  note: z.string().nullable().describe("Why commands are not covered"),
  omitted: z.array(Omission),
});
export type Extent = z.infer<typeof Extent>;

export const ChangesQuery = PageQuery.omit({ order: true }).extend({
  turn_id: z.string().regex(/^\w{1,64}$/, "is not a turn id").optional(),
});
export type ChangesQuery = z.infer<typeof ChangesQuery>;

export const ChangePage = Extent.extend({ items: z.array(ChangedFile), next_cursor: z.string().nullable() });
export type ChangePage = z.infer<typeof ChangePage>;

export const Revert = Extent.extend({
  turn_id: z.string(),
  files: z.array(ChangedFile.omit({ diff: true })).describe("What the turn had done, and is now undone"),
});
export type Revert = z.infer<typeof Revert>;
