import { sameMember } from "../../json/spelling.js";
import type { Bundle } from "../../schema/bundle.js";
import type { Operation, Patch } from "../../schema/patch.js";
import { valueAt } from "../../support/pointer.js";
import { isObject } from "../../support/values.js";

type MemberPath = [parent: string[], key: string];

const NODES = ["workflow", "nodes"];

const fieldsSetBy = (policy: object, parent: string[]): MemberPath[] =>
  Object.entries(policy).flatMap(([field, value]): MemberPath[] => (value == null ? [] : [[parent, field]]));

function replacedBy(operation: Operation): MemberPath[] {
  switch (operation.op) {
    case "update_node_policy":
      return fieldsSetBy(operation.policy, [...NODES, operation.node_id]);
    case "update_bundle_policy":
      return fieldsSetBy(operation.policy, ["policy"]);
    case "upsert_prompt_capsule":
      return [[["prompt_capsules"], operation.capsule_id]];
    case "rename_node":
    case "remove_node":
      return [[NODES, operation.node_id]];
    case "insert_node":
    case "add_edge":
    case "remove_edge":
      return [];
  }
}

function objectAt(bundle: Bundle, path: string[]): object | undefined {
  const value = valueAt(bundle, path);
  return isObject(value) ? value : undefined;
}

/** True if and only if the patch sets, renames or removes something that differs between the two bundles. */
export const overwrites = (patch: Patch, base: Bundle, current: Bundle): boolean =>
  (patch.operations ?? [])
    .flatMap(replacedBy)
    .some(([parent, key]) => !sameMember(objectAt(base, parent), objectAt(current, parent), key));
