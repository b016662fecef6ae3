import { type Document, isMap, isScalar, isSeq, parseDocument, visit } from "yaml";
import type { Limits } from "../input/limits.js";
import { pathOf } from "../input/pointer.js";
import { faultsOf } from "../input/problem.js";
import { memberAsWritten, sameJson, stringifyAsWritten } from "../input/spelling.js";
import { YamlFile } from "../input/yaml/file.js";
import { changesBetween } from "../patch/changes.js";
import type { Bundle } from "../schema/bundle.js";
import type { Change } from "../schema/report.js";

const LAYOUT = { lineWidth: 0, flowCollectionPadding: false };

/** By way of JSON text, which is YAML too, so that every number keeps its digits. */
function blockStyle(json: string): Document {
  const document = parseDocument(json, { intAsBigInt: true, uniqueKeys: false });
  visit(document, {
    Collection(_key, node) {
      node.flow = node.items.length === 0;
    },
    Scalar(_key, node) {
      node.type = undefined;
    },
  });
  return document;
}

export const freshYaml = (bundle: Bundle): string => blockStyle(stringifyAsWritten(bundle)).toString(LAYOUT);

function applyChange(document: Document, change: Change): void {
  const keys = pathOf(change.path);
  const indexIn = (node: unknown, key: string) =>
    isMap(node)
      ? node.items.findIndex((pair) => isScalar(pair.key) && (pair.key.source ?? pair.key.value) === key)
      : Number(key);
  const last = keys.pop() ?? "";
  const parent = keys.reduce(
    (node: unknown, key) =>
      isMap(node) ? node.items[indexIn(node, key)]?.value : isSeq(node) && node.items[Number(key)],
    document.contents,
  );
  if (!isMap(parent) && !isSeq(parent)) return;
  const index = indexIn(parent, last);
  if (change.op === "remove") {
    if (index >= 0) parent.items.splice(index, 1);
    return;
  }
  const { contents: value } = blockStyle(memberAsWritten(change, "value", "", ""));
  if (isSeq(parent)) parent.items.splice(index, change.op === "add" ? 0 : 1, value);
  else
    parent.items.splice(
      index < 0 ? parent.items.length : index,
      1,
      document.createPair(parent.items[index]?.key ?? last, value),
    );
}

/** Edits a YAML file and keeps its comments. Where an alias would carry an edit elsewhere, it is written afresh. */
export function rewriteYaml(text: string, before: Bundle, after: Bundle, limits: Limits): string {
  const read = (yaml: string) => new YamlFile(yaml, limits, { merges: true });
  const document = parseDocument(text, { uniqueKeys: false, intAsBigInt: true });
  for (const change of changesBetween(before, after)) applyChange(document, change);
  const edited = document.toString({ ...LAYOUT, verifyAliasOrder: false });
  let isFaithful = false;
  faultsOf(() => {
    isFaithful = sameJson(read(edited).toJson(), after);
  });
  const written = isFaithful ? edited : freshYaml(after);
  return text.includes("\r\n") ? written.replace(/\r?\n/g, "\r\n") : written;
}
