/** A request was not sent, or was turned away, for want of a login that works. */
export class LoginFault extends Error {}

export function loginNeeded(server: string, why: string): LoginFault {
  return new LoginFault(`${why}. An admin can log in with "holdpoint mcp login ${server}"`);
}
