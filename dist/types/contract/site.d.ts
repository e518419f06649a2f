// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
/** A URL's `host:port`, with the port spelt out. */
export declare function siteOf({ hostname, port, protocol }: URL): string;
/**
 * A site as lower-cased `host:port`, from a host name, `host:port` or a URL. The port defaults to 443. A site is one
 * exact name, because that is what a person can judge: wildcards and IP addresses are refused.
 */
export declare function parseSite(text: string): string;
/** Text that `parseSite` takes, turned into what it gives. */
export declare const Site: z.ZodPipe<z.ZodString, z.ZodTransform<string, string>>;
