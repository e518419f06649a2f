/** A form with a field of each sort that MCP elicitation has. */
export const REFUND_FORM = {
  kind: "form",
  title: "Refund order 7",
  body: "The parcel **never** came.",
  schema: {
    type: "object",
    properties: {
      amount: { type: "number", title: "Amount", minimum: 1, maximum: 90 },
      email: { type: "string", title: "Email", format: "email", description: "Gets the receipt" },
      method: {
        type: "string",
        title: "Method",
        oneOf: [{ const: "card", title: "Back to the card" }, { const: "credit", title: "Store credit" }],
        default: "card",
      },
      extras: { type: "array", title: "Extras", items: { type: "string", enum: ["voucher", "apology"] } },
      notify: { type: "boolean", title: "Tell the customer", default: true },
    },
    required: ["amount", "method"],
  },
} as const;
