/** The part of JSON Schema that our formats use. */
export interface JsonSchema {
  $schema?: string;
  $id?: string;
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
  type?: string | string[];
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  examples?: unknown[];
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  "x-digest-layout"?: number | null;
  /** Only in the compiled validators, on the schema that every unknown key fails. */
  knownKeys?: string[];
}

export const nameOfRef = (ref: string): string => ref.slice(ref.lastIndexOf("/") + 1);
