import {
  CallClaim,
  CallClaimQuery,
  CallLease,
  CallRenewal,
  CallResult,
  ClaimedCall,
  ReportedCall,
} from "../src/contract/mod.ts";
import { claimCall } from "../src/engine/workers/claim.ts";
import { renewLease, reportResult } from "../src/engine/workers/leases.ts";
import { forbidden } from "../src/http/authorize.ts";
import { route } from "../src/http/route.ts";
import { mayRunTool, ownerFilter, type Principal } from "../src/policy/access.ts";

/** The tools whose calls the caller is to be given; undefined for any. Throws a 403 for one that it may not run. */
function toolsFor(caller: Principal, asked: string[] | undefined): string[] | undefined {
  if (!asked && caller.scope === "admin") return undefined;
  const tools = [...new Set(asked ?? caller.tools)].sort();
  if (tools.length === 0) throw forbidden("This token names no tools. Make one with `tools`.");
  const refused = tools.find((tool) => !mayRunTool(caller, tool, { owner: ownerFilter(caller) }));
  if (refused) throw forbidden(`This token may not run ${refused}. Make one that names it in \`tools\`.`);
  return tools;
}

export const callRoutes = [
  route({
    method: "POST",
    path: "/v1/calls/claim",
    name: "claimCall",
    summary: "Claim the oldest call of a session's own tool; 204 if there is none",
    access: "tools.run",
    query: CallClaimQuery,
    body: CallClaim,
    verbatim: "all",
    reply: ClaimedCall,
    async handle({ services, http, caller, query, body, poll }) {
      const claimed = await claimCall(services.engine, { caller, claimant: body.claimant }, {
        tools: toolsFor(caller, body.tools),
        sessionId: body.session_id,
        owner: ownerFilter(caller) ?? undefined,
        leaseSeconds: body.lease_seconds,
        waitSeconds: query.wait,
      }, poll);
      return claimed ?? http.body(null, 204);
    },
  }),
  route({
    method: "POST",
    path: "/v1/sessions/{id}/calls/{call_id}/renew",
    name: "renewCall",
    summary: "Extend the lease on a claimed call",
    access: "tools.run",
    body: CallRenewal,
    verbatim: "all",
    reply: CallLease,
    handle: ({ services, caller, params: { id, call_id }, body: { claimant } }) =>
      renewLease(services.engine, { session_id: id, id: call_id }, { caller, claimant }),
  }),
  route({
    method: "POST",
    path: "/v1/sessions/{id}/calls/{call_id}/result",
    name: "reportCall",
    summary: "Give a claimed call its result",
    access: "tools.run",
    body: CallResult,
    verbatim: ["claimant"],
    reply: ReportedCall,
    handle: ({ services, caller, params: { id, call_id }, body: { claimant, ...outcome } }) =>
      reportResult(services.engine, { session_id: id, id: call_id }, { caller, claimant }, outcome),
  }),
];
