// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
export declare const Approvers: z.ZodArray<z.ZodString>;
export declare const Quorum: z.ZodInt;
