import { defineJob } from "../../../src/support/jobs/job.ts";

export const echo = defineJob(import.meta.url, function echo(value) {
  if (value === "throw") throw new Error("as asked");
  return { value, pid: Deno.pid };
});

/** Backtracks for ever. The backreference keeps it from the linear-time engine. */
export const spin = defineJob(import.meta.url, function spin() {
  return /^(a+)+\1$/.test(`${"a".repeat(80)}!`);
});

export const hoard = defineJob(import.meta.url, function hoard() {
  const kept = Array.from({ length: 10 }, () => new Uint8Array(64 << 20).fill(1));
  return spin.run(kept);
});
