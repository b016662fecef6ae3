import { type Alias, isAlias, isSeq, type ParsedNode } from "yaml";
import { faultsOf } from "../errors.js";
import { type NewKeyOf, SAME_KEYS } from "../json/rewrite.js";
import { sameJson } from "../json/spelling.js";
import type { Limits } from "../limits.js";
import { BlockEditor, FlowEditor, newlineOf, Splices } from "./editors.js";
import { childrenOf, YamlFile } from "./parse.js";
import { entriesOf, isEditable, planEdits, type YamlCollection, type YamlEntry } from "./plan.js";
import { checkRoom, freshYaml, inlineValue, isFilled, type Layout, layoutOf, type Slot, valueInSlot } from "./print.js";

/** Rewrites a YAML file so that only the lines of what changed differ, and every comment stays. */
export function rewriteYaml(original: string, after: object, limits: Limits, newKeyOf = SAME_KEYS): string {
  const read = (yaml: string) => new YamlFile(yaml, limits, { merges: true });
  const lacksLastNewline = !/[\r\n]$/.test(original);
  const text = lacksLastNewline ? original + newlineOf(original) : original;
  const file = read(text);
  const layout = layoutOf(file.tree.text);
  const rewriteIn = (each: Layout) => new YamlRewriter(text, file, each, limits, newKeyOf).rewrite(after);
  const usual = rewriteIn(layout);
  const lastLineStays = usual.endsWith(text.slice(original.lastIndexOf(newlineOf(original)) + 1));
  const trimmed = lacksLastNewline && lastLineStays ? usual.replace(/\r?\n$|\r$/, "") : usual;
  let isFaithful = false;
  faultsOf(() => {
    isFaithful = sameJson(read(trimmed).toJson(), after);
  });
  // A `|` block takes in the empty lines and indented comments that come to follow it.
  return isFaithful ? trimmed : rewriteIn({ ...layout, literals: false });
}

type YamlEditor = BlockEditor | FlowEditor;

/**
 * Walks the text once, from its start. An anchor always keeps its old value: when its node changes or goes, the anchor
 * moves to the first alias that still needs it, so no edit reaches another place through an alias.
 */
class YamlRewriter {
  readonly #file: YamlFile;
  readonly #limits: Limits;
  readonly #newKeyOf: NewKeyOf;
  readonly #splices: Splices;
  readonly #block: BlockEditor;
  readonly #flow: FlowEditor;
  readonly #aliased: Set<ParsedNode>;
  /** Nodes whose anchor has been taken out, and not yet written again. */
  readonly #unanchored = new Set<ParsedNode>();

  constructor(text: string, file: YamlFile, layout: Layout, limits: Limits, newKeyOf: NewKeyOf) {
    this.#newKeyOf = newKeyOf;
    this.#file = file;
    this.#limits = limits;
    this.#splices = new Splices(text, file.tree, limits);
    this.#block = new BlockEditor(this.#splices, layout);
    this.#flow = new FlowEditor(this.#splices);
    this.#aliased = new Set(file.targets.values());
  }

  rewrite(after: object): string {
    const { root } = this.#file.tree;
    if (!isEditable(root)) return freshYaml(after, this.#limits);
    this.#editCollection(root, this.#file.toJson() as object, after);
    return this.#splices.result();
  }

  #editCollection(collection: YamlCollection, was: object, is: object): void {
    const editor = collection.flow ? this.#flow : this.#block;
    for (const step of planEdits(this.#file, collection, was, is, this.#newKeyOf)) {
      if (step.action !== "swap" && step.entry.key && step.newKey !== undefined) {
        this.#splices.replace(step.entry.key.range[0], step.entry.key.range[1], step.newKey);
      }
      if (step.action === "keep") this.#keep(step.entry, editor);
      else if (step.action === "edit") this.#edit(step.entry, step.was, step.slot, editor);
      else {
        for (const { key, value } of step.removed) this.#forgetAnchors([key, value]);
        for (const slot of step.added) checkRoom(slot, this.#limits);
        editor.swap(step);
      }
    }
  }

  #edit(entry: YamlEntry, was: unknown, slot: Slot, editor: YamlEditor): void {
    const { value: node } = entry;
    const is = valueInSlot(slot);
    if (isEditable(node) && isFilled(is) && isSeq(node) === Array.isArray(is)) {
      if (this.#aliased.has(node)) this.#takeOutAnchor(entry, node);
      this.#editCollection(node, was as object, is);
      return;
    }
    this.#forgetAnchors([node]);
    checkRoom(slot, this.#limits);
    editor.replaceValue(entry, slot);
  }

  #takeOutAnchor({ properties }: YamlEntry, node: ParsedNode): void {
    this.#unanchored.add(node);
    const anchor = properties.find(({ type }) => type === "anchor");
    if (!anchor) return;
    const { text } = this.#splices;
    const end = this.#splices.skip(anchor.offset + anchor.source.length, /[ \t]*/y);
    const leavesSpace = text[anchor.offset - 1] === " " && /[\r\n]/.test(text.charAt(end));
    this.#splices.replace(anchor.offset - Number(leavesSpace), end, "");
  }

  #forgetAnchors(nodes: (ParsedNode | null | undefined)[]): void {
    for (const node of nodes) {
      if (!node) continue;
      if (this.#aliased.has(node)) this.#unanchored.add(node);
      this.#forgetAnchors(childrenOf(node));
    }
  }

  /** An entry that stays is touched only where an anchor moves into it. */
  #keep(entry: YamlEntry, editor: YamlEditor): void {
    const { value: node } = entry;
    if (!node || this.#unanchored.size === 0) return;
    if (isAlias(node)) {
      const slot = this.#claimAnchor(node);
      if (slot) editor.replaceValue(entry, slot, node.source);
    } else if (isEditable(node) && !node.flow) {
      for (const inner of entriesOf(node)) this.#keep(inner, this.#block);
    } else this.#keepInBrackets(node);
  }

  #keepInBrackets(node: ParsedNode): void {
    for (const child of childrenOf(node)) this.#keepInBrackets(child);
    if (!isAlias(node)) return;
    const slot = this.#claimAnchor(node);
    if (!slot) return;
    this.#splices.replace(node.range[0], node.range[1], `&${node.source} ${inlineValue(slot, { inBrackets: true })}`);
  }

  /** The value to write in place of an alias, if it is the first since its anchor was taken out. */
  #claimAnchor(alias: Alias): Slot | undefined {
    const target = this.#file.targets.get(alias);
    if (!target || !this.#unanchored.delete(target)) return undefined;
    const slot = { container: this.#file.listOf(target), key: "0" };
    checkRoom(slot, this.#limits);
    return slot;
  }
}
