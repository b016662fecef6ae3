import { z } from "zod";

export const text = z.string();
export const texts = z.array(text);
export const flag = z.boolean();
export const count = z.int().min(0);
export const json = z.unknown();
/** The name of a runtime that is imported. The choices come from the descriptors, when the schemas are generated. */
export const importedRuntime = text.meta({ enum: [] });
export const mapOf = <T extends z.ZodType>(value: T) => z.record(text, value);

/** Text whose usual values an editor offers. Any other is read too, and is left for validation to judge. */
export const suchAs = <const Value extends string>(values: readonly Value[]) =>
  text.meta({ examples: values }) as z.ZodType<Value | (string & {}), Value | (string & {})>;

/** An object with a name of its own in `schemas/` and `openapi.yaml`. */
export const named = <Fields extends z.ZodRawShape>(id: string, fields: Fields) => z.object(fields).meta({ id });

/** One of Harn's shapes: any field may be left out, and unknown keys are kept. */
export const shape = <Fields extends z.ZodRawShape>(id: string, fields: Fields) =>
  z.object(fields).partial().meta({ id });

/** The value that a field takes when it is left out, where that is not its type's empty value. */
export const defaultsTo = (value: unknown) => ({ default: value });

/** The first layout of the graph digest that holds a field. */
export const sinceLayout = (layout: number) => ({ "x-digest-layout": layout });

export const OUTSIDE_DIGEST = { "x-digest-layout": null };
