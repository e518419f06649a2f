// Built from src/ by `deno task build`. Do not edit.
export * from "./event.js";
export * from "./limits.js";
export * from "./message.js";
export * from "./page.js";
export * from "./problem.js";
export * from "./push.js";
export * from "./request.js";
export * from "./script.js";
export * from "./session.js";
export * from "./site.js";
export * from "./token.js";
export * from "./turn.js";
export * from "./version.js";
