/** A command that cannot go on, for a reason that the message gives to the person who typed it. */
export class Failure extends Error {
  override readonly name = "Failure";

  constructor(message: string, readonly exitCode: number = 1) {
    super(message);
  }
}

/** The command line cannot run. */
export function usage(message: string): Failure {
  return new Failure(message, 2);
}
