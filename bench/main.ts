import { audit } from "./audit.ts";
import { gateway } from "./gateway.ts";
import { hook } from "./hook.ts";
import { hostile } from "./hostile.ts";
import { Model } from "./model.ts";
import { history, page } from "./page.ts";
import { policy } from "./policy.ts";
import { replies } from "./replies.ts";
import { growth, replay, soak, streams, waiting } from "./scale.ts";
import { snapshots } from "./snapshots.ts";
import { chunks, holds, start, turns } from "./speed.ts";
import { disk, thread } from "./store.ts";
import { team } from "./team.ts";

const SECTIONS: Record<string, (model: Model) => Promise<object>> = {
  start,
  holds,
  gateway,
  hook,
  disk,
  thread,
  turns,
  sandboxed: (model) => turns(model, "required"),
  chunks,
  replies,
  waiting,
  streams,
  growth,
  replay,
  soak,
  team,
  snapshots,
  hostile,
  audit,
  policy,
  page,
  history,
};

const wanted = Deno.args.length > 0 ? Deno.args : Object.keys(SECTIONS);
if (!wanted.every((name) => Object.hasOwn(SECTIONS, name))) {
  console.error(`The sections are: ${Object.keys(SECTIONS).join(", ")}.`);
  Deno.exit(2);
}
await using model = await Model.start();
const rounded = (_: string, value: unknown): unknown =>
  typeof value === "number" ? Number(value.toPrecision(3)) : value;
for (const name of wanted) console.log(name, JSON.stringify(await SECTIONS[name]!(model), rounded));
