import { AuditEntry, AuditHead, AuditQuery, pageOf } from "../src/contract/mod.ts";
import { route } from "../src/http/route.ts";
import { listAudit } from "../src/inbox/audit.ts";
import { auditReaders } from "../src/policy/access.ts";
import { auditHead } from "../src/store/audit.ts";

export const auditRoutes = [
  route({
    method: "GET",
    path: "/v1/audit",
    name: "listAudit",
    summary: "List the audit log, oldest first; a person gets the entries of what they can or could see",
    access: "audit.list",
    query: AuditQuery,
    reply: pageOf(AuditEntry),
    handle: ({ services, query, caller }) => listAudit(services.store, query, auditReaders(caller)),
  }),
  route({
    method: "GET",
    path: "/v1/audit/head",
    name: "getAuditHead",
    summary: "Get the number and the hash of the newest audit entry, to keep elsewhere",
    access: "audit",
    reply: AuditHead,
    handle: ({ services }) => services.store.read(auditHead),
  }),
];
