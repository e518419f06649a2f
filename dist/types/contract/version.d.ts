// Built from src/ by `deno task build`. Do not edit.
export declare const VERSION = "0.3.0";
