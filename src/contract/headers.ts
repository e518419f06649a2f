/** Names the kind of client in the audit trail. */
export const SURFACE_HEADER = "Holdpoint-Surface";
