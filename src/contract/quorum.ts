import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { PersonName } from "./person.ts";

export const Approvers = z.array(PersonName).min(1, "needs at least one person or group")
  .max(LIMITS.approverNames, `has more than the limit of ${LIMITS.approverNames} names. Use a group`);

const QUORUM = `must be a whole number from 1 to ${LIMITS.quorum}`;
export const Quorum = z.int(QUORUM).min(1, QUORUM).max(LIMITS.quorum, QUORUM);
