// The part of a pure script that one field of its result depends on. In
//
//   const chat = $json.chat.id;
//   const prompt = `Answer ${$json.text}`;
//   return [{ json: { chat, prompt } }];
//
// `chat` depends on the first line alone, so rewording the prompt aims no later node elsewhere. A part is left out only
// if it surely writes nothing that the rest can see.

import type { AnyNode, ObjectExpression } from "acorn";
import { addTo } from "../../../util/collections.js";
import { COST, spend } from "../../../util/limits.js";
import { isKey, isWrittenTo, keyAt, keyOf, type Place, statementsOf, type Tree } from "./syntax.js";

/** The built-in methods that alter something, and the keys by which code could get at one without naming it. */
const MAY_ALTER =
  /^(push|pop|shift|unshift|splice|sort|reverse|fill|copy|copyWithin|set((?!Zone$|Locale$)[A-Z].*)?|add|delete|clear|assign|defineProp.*|freeze|seal|preventExtensions|next|return|throw|exec|test|compile|write([A-Z].*)?|.*Write|swap\d+|transfer|transferToFixedLength|resize|captureStackTrace|call|apply|bind|prototype|getPrototypeOf|getOwn.*|__.*)$/;

/** A statement at the top, or a property of the object that is returned. */
interface Part {
  node: AnyNode;
  places: Place[];
  mentions: Set<string>;
  /** The variables that it declares or assigns. */
  defines: Set<string>;
  /** It may alter an object, or end the script. */
  hasEffect: boolean;
}

/** The object in a last line of `return [{ json: { … } }]`, with or without the list. */
function returnedObject(last: AnyNode | undefined): ObjectExpression | undefined {
  const value = last?.type === "ReturnStatement" ? last.argument : undefined;
  const item = value?.type === "ArrayExpression" && value.elements.length === 1 ? value.elements[0] : value;
  const json = item?.type === "ObjectExpression" ? item.properties.find((each) => keyOf(each) === "json") : undefined;
  return json?.type === "Property" && json.value.type === "ObjectExpression" ? json.value : undefined;
}

function alters(place: Place): boolean {
  if (isKey(place)) return MAY_ALTER.test(keyAt(place) ?? "__computed");
  // A check that throws keeps bad values out of every field.
  return place.node.type === "ThrowStatement" || (place.node.type === "MemberExpression" && isWrittenTo(place));
}

/** Undefined if a function writes or throws anything, since then any call may. */
function partsOf(tree: Tree, object: ObjectExpression): Part[] | undefined {
  const parts = new Map<Place, Part>();
  const inFunctions = new Set<Place>();
  for (const place of tree.places.slice(1)) {
    const { node, field, depth } = place;
    const parent = place.parent as Place;
    const part =
      depth === 1 || parent.node === object
        ? { node, places: [], mentions: new Set<string>(), defines: new Set<string>(), hasEffect: false }
        : (parts.get(parent) as Part);
    parts.set(place, part);
    part.places.push(place);
    const isInFunction = inFunctions.has(parent) || (/Function|Class/.test(parent.node.type) && field !== "id");
    if (isInFunction) inFunctions.add(place);

    const name = node.type === "Identifier" && keyAt(place) === undefined ? node.name : undefined;
    const isAssigned = name !== undefined && isWrittenTo(place);
    if (isInFunction && (isAssigned || alters(place))) return undefined;
    if (name !== undefined) part.mentions.add(name);
    if (name !== undefined && (isAssigned || field === "id")) part.defines.add(name);
    if (alters(place) || (node.type === "ReturnStatement" && !isInFunction)) part.hasEffect = true;
  }
  return [...new Set(parts.values())];
}

/** The places that a field of the result depends on, in their order. Undefined if that cannot be told. */
export function sliceOf(tree: Tree, field: string): Place[] | undefined {
  const object = returnedObject(statementsOf(tree).at(-1));
  spend(COST.match * tree.places.length);
  const parts = object && partsOf(tree, object);
  if (!parts) return undefined;

  const definers = new Map<string, Part[]>();
  for (const part of parts) for (const name of part.defines) addTo(definers, name, part);
  const mayGiveField = ({ node, places: [root] }: Part) =>
    root?.parent?.node === object && [field, undefined, "toJSON"].includes(keyOf(node));
  const kept = new Set(parts.filter((part) => part.hasEffect || mayGiveField(part)));
  for (const { mentions } of kept) {
    for (const name of mentions) {
      for (const part of definers.get(name) ?? []) kept.add(part);
      definers.delete(name);
    }
  }
  const places = new Set([...kept].flatMap((part) => part.places));
  return tree.places.filter((place) => places.has(place));
}
