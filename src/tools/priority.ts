/** The niceness of commands and stdio connectors, at which each gets about a tenth of the server's share of a busy core. */
export const NICENESS = 10;
