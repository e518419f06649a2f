import { z } from "zod";
import { withinChars } from "./json.ts";
import { LIMITS } from "./limits.ts";

const optionsOf = <T extends z.ZodType>(option: T) =>
  z.array(option).min(1, "needs at least one option")
    .max(LIMITS.formOptions, `has more than the limit of ${LIMITS.formOptions} options`).optional();

const OptionValue = z.string("must be text: only a field of type string can have options");
const TitledOptions = optionsOf(z.looseObject({ const: OptionValue, title: z.string().optional() }));

const Options = z.looseObject({
  enum: optionsOf(OptionValue),
  enumNames: z.array(z.string()).optional(),
  oneOf: TitledOptions,
  anyOf: TitledOptions,
});

const hasOptions = (options?: z.infer<typeof Options>): boolean =>
  Boolean(options?.enum ?? options?.oneOf ?? options?.anyOf);

const Count = z.int().min(0).optional();

export const FormValue = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())], {
  error: "must be text, a number, true or false, or a list of options",
});
export type FormValue = z.infer<typeof FormValue>;

/** Only the keywords that shape a field's control are named. Any others still apply to the answer. */
export const FormProperty = z.looseObject({
  type: z.enum(["string", "number", "integer", "boolean", "array"], {
    error: 'must be one of "string", "number", "integer", "boolean" and "array": a form is flat',
  }),
  title: z.string().optional(),
  description: z.string().optional(),
  default: FormValue.optional(),
  format: z.string().optional(),
  minLength: Count,
  maxLength: Count,
  minimum: z.number().optional(),
  maximum: z.number().optional(),
  ...Options.shape,
  items: Options.optional(),
  minItems: Count,
  maxItems: Count,
}).refine(({ type, items }) => type !== "array" || hasOptions(items), {
  path: ["items"],
  error: "needs enum or anyOf: a list in a form is a choice among options",
}).refine((property) => property.type === "string" || !hasOptions(property), {
  path: ["type"],
  error: 'must be "string" for a field with options',
});
export type FormProperty = z.infer<typeof FormProperty>;

/** A flat JSON Schema object, as in MCP elicitation. */
export const FormSchema = z.looseObject({
  type: z.literal("object", 'must be "object"').optional(),
  properties: z.record(z.string(), FormProperty).refine(
    (properties) => Object.keys(properties).length <= LIMITS.formFields,
    `has more than the limit of ${LIMITS.formFields} fields`,
  ),
  required: z.array(z.string()).optional(),
}).refine(({ properties, required = [] }) => required.every((name) => Object.hasOwn(properties, name)), {
  path: ["required"],
  error: "names a field that is not in properties",
});
export type FormSchema = z.infer<typeof FormSchema>;

export const FormValues = withinChars(z.record(z.string(), FormValue), LIMITS.answerChars);
export type FormValues = z.infer<typeof FormValues>;
