// Built from src/ by `deno task build`. Do not edit.
/** Names the kind of client in the audit trail. */
export declare const SURFACE_HEADER = "Holdpoint-Surface";
