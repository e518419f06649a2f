// Built from src/ by `deno task build`. Do not edit.
/** Node 20 lacks `Uint8Array.prototype.toBase64`. */
export declare function toBase64(bytes: Uint8Array): string;
