// Built from src/ by `deno task build`. Do not edit.
import { z } from "zod";
/** What a browser's `PushSubscription.toJSON()` gives. */
export declare const NewPushSubscription: z.ZodObject<{
    endpoint: z.ZodURL;
    keys: z.ZodObject<{
        p256dh: z.ZodString;
        auth: z.ZodString;
    }, z.core.$strip>;
}, z.core.$strip>;
export type NewPushSubscription = z.infer<typeof NewPushSubscription>;
export declare const PushSubscription: z.ZodObject<{
    id: z.ZodString;
    created_at: z.ZodString;
}, z.core.$strip>;
export type PushSubscription = z.infer<typeof PushSubscription>;
export declare const PushKey: z.ZodObject<{
    public_key: z.ZodString;
}, z.core.$strip>;
/** What a push carries, once decrypted. */
export interface PushMessage {
    request_id: string;
    title: string;
    body: string;
}
