// Types for validators.js, which the build compiles with ajv from the generated schemas.
import type { JsonSchema } from "./json-schema.js";

export interface SchemaError {
  keyword: string;
  instancePath: string;
  params: { missingProperty?: string };
  parentSchema: JsonSchema;
  data: unknown;
}

export interface Validator {
  (value: unknown): boolean;
  errors?: SchemaError[] | null;
}

export declare const VALIDATORS: Record<
  | "Bundle"
  | "WorkflowDocument"
  | "PatchOrList"
  | "Ceiling"
  | "Config"
  | "Receipt"
  | "ReceiptStatement"
  | `${"Proposal" | "DryRun" | "Approve" | "Reject" | "RejectAll" | "State" | "Trial"}Request`
  | `${"Patch" | "Bundle" | "Ceiling" | "Compare" | "Decide" | "Import"}Request`,
  Validator
>;
