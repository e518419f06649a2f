import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { PageQuery } from "./page.ts";

export const ChangeStatus = z.enum(["added", "modified", "deleted"]);
export type ChangeStatus = z.infer<typeof ChangeStatus>;

export const LineCounts = z.object({ added: z.int(), removed: z.int() });
export type LineCounts = z.infer<typeof LineCounts>;

const FileKind = z.enum(["file", "executable", "link"]);

export const ChangedFile = z.object({
  path: z.string().describe("Relative to the workspace"),
  status: ChangeStatus,
  diff: z.string().describe("Unified. If someone else changed the file in between, one diff follows another"),
  lines: LineCounts.optional().describe(
    "Of the whole change, even if its diff is cut. Absent if it has no diff as text",
  ),
  binary: z.literal(true).optional(),
  mode: z.object({ from: FileKind, to: FileKind }).optional().describe("Set if it has become another kind of file"),
  during_command: z.literal(true).optional()
    .describe("It was only seen to change while a command ran, so the change may be someone else's"),
  reverted: z.literal(true).optional().describe("Only in the list of one turn"),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** A change that was seen but not kept, so that it has no diff and a revert leaves it. */
export const Omission = z.object({
  path: z.string().nullable().describe(
    "A folder's ends in a slash. Null if it is not known which files a call changed",
  ),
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

export const TurnsQuery = PageQuery.extend({
  with: z.literal("changes").optional().describe("Only the turns that changed a file"),
});
export type TurnsQuery = z.infer<typeof TurnsQuery>;

export const ChangePage = Extent.extend({
  items: z.array(ChangedFile),
  next_cursor: z.string().nullable(),
  reverted: z.object({
    whole: z.boolean().describe("False if some files were kept"),
    set_aside: z.array(z.string()).describe("The folders of its reverts"),
  }).optional().describe("Only in the list of a turn that is reverted"),
});
export type ChangePage = z.infer<typeof ChangePage>;

export const RevertOptions = z.strictObject({
  paths: z.array(z.string().max(LIMITS.pathChars)).min(1).optional()
    .describe("Only these files, named as in the turn's list of changes. Default: all"),
});
export type RevertOptions = z.infer<typeof RevertOptions>;

const Moved = z.object({
  turn_id: z.string(),
  set_aside: z.string().nullable()
    .describe("The folder on the server that holds what was removed or overwritten. Null if nothing was"),
});
const MovedFiles = z.array(ChangedFile.pick({ path: true, status: true }));

export const Revert = Extent.extend({
  ...Moved.shape,
  files: MovedFiles.describe("What the turn had done, and is now undone"),
});
export type Revert = z.infer<typeof Revert>;

export const Unrevert = Moved.extend({ files: MovedFiles.describe("What the turn had done, and is now back") });
export type Unrevert = z.infer<typeof Unrevert>;
