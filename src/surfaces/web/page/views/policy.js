/** @import { LoadedPolicy, PolicyUsage, Suggestions } from "../../../../contract/mod.ts" */
import { h } from "preact";
import { useState } from "preact/hooks";
import { api } from "../state/api.js";
import { tags } from "../tags.js";
import { CodeBlock } from "../text/code.js";
import { errorNote, timeAgo, useAction } from "./controls.js";
import { useLoaded } from "./loaded.js";
import { usageChart } from "./policy-chart.js";
import { TryCall } from "./policy-check.js";
import { ruleLists } from "./policy-rules.js";

const { button, code, div, h1, h2, header, p, section, small } = tags;

const DAYS = 30;
/** Reading a long audit log takes a while. */
const PATIENT_SECONDS = 600;
/** The policy may be reloaded from elsewhere, and calls keep coming. */
const POLICY_STALE_MS = 5000;
const USAGE_STALE_MS = 60_000;

/** @param {AbortSignal} signal @returns {Promise<PolicyUsage>} */
function loadUsage(signal) {
  const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
  return api("GET", `policy/usage?days=${DAYS}&time_zone=${zone}`, { signal, seconds: PATIENT_SECONDS });
}

/** @param {AbortSignal} signal @returns {Promise<Suggestions>} */
function loadSuggestions(signal) {
  const since = new Date(Date.now() - DAYS * 86_400_000).toISOString();
  return api("GET", `policy/suggestions?since=${since}`, { signal, seconds: PATIENT_SECONDS });
}

function SuggestedRules() {
  const { value, error } = useLoaded(loadSuggestions, []);
  if (!value) return errorNote(error) ?? p("hint", "Reading the audit log…");
  if (value.items.length === 0) {
    return p("hint", "No narrow rule covers calls that were allowed often, and never denied or edited.");
  }
  return [
    p("hint", "People allowed these often, and never denied or edited one. Paste those that you want, then reload."),
    h(CodeBlock, { text: value.toml }),
  ];
}

/** @param {{ policy: LoadedPolicy, onReloaded: () => void }} props */
function Reload({ policy, onReloaded }) {
  const action = useAction();
  const [done, setDone] = useState("");
  const reload = async () => {
    setDone("");
    /** @type {LoadedPolicy} */
    const loaded = await api("POST", "policy/reload");
    setDone(loaded.hash === policy.hash ? "Reloaded. Nothing has changed." : "Reloaded. The new rules are in force.");
    onReloaded();
  };
  return [
    header(
      "row",
      div(
        "lines",
        h2(null, "Rules in force"),
        small(null, "Read from ", code(null, "config.toml"), " ", timeAgo(policy.loaded_at)),
      ),
      button({ "aria-disabled": action.busy, onClick: () => action.run(reload) }, "Reload"),
    ),
    p({ role: "status", class: done ? "hint" : "unseen" }, done),
    errorNote(action.error),
  ];
}

/** @param {{ policy: LoadedPolicy, onReloaded: () => void }} props */
function Panels({ policy, onReloaded }) {
  const { value: usage, error } = useLoaded(loadUsage, [policy.hash], () => USAGE_STALE_MS);
  const counts = usage?.hash === policy.hash ? usage.counts : null;
  return [
    section(
      "panel",
      h2(null, `The last ${DAYS} days`),
      errorNote(error),
      usageChart(usage),
    ),
    section("panel", h(Reload, { policy, onReloaded }), ruleLists(policy, counts, DAYS)),
    section("panel", h2(null, "Try a call"), h(TryCall, { hash: policy.hash })),
    // They take longest, and would slow the counts down.
    section(
      "panel",
      h2(null, "Suggestions"),
      usage ? h(SuggestedRules, { key: policy.hash }) : p("hint", "Reading the audit log…"),
    ),
  ];
}

export function Policy() {
  /** @type {(signal: AbortSignal) => Promise<LoadedPolicy>} */
  const load = (signal) => api("GET", "policy", { signal });
  const { value: policy, error, reload } = useLoaded(load, [], () => POLICY_STALE_MS);
  return [
    header("bar", h1(null, "Policy")),
    div(
      "scroller",
      div(
        "column policy",
        errorNote(error),
        policy ? h(Panels, { policy, onReloaded: reload }) : !error && p("hint", "Loading…"),
      ),
    ),
  ];
}
