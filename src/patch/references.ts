import type { Capsule, Trigger } from "../schema/bundle.js";
import { spend } from "../support/budget.js";
import { remember } from "../support/collections.js";
import { member } from "../support/values.js";
import type { Draft } from "./draft.js";

/** The places outside the graph that name a draft's nodes: capsules, triggers and `approval_required`. */
export class References {
  readonly #draft: Draft;
  #capsulesByNode?: Map<string, Set<string>>;

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  /** The keys of a node's capsules. */
  capsulesOf(node: string): Set<string> {
    if (!this.#capsulesByNode) {
      this.#capsulesByNode = new Map();
      for (const [key, { node_id = "" }] of Object.entries(this.#draft.current.prompt_capsules ?? {})) {
        this.capsulesOf(node_id).add(key);
      }
    }
    return remember(this.#capsulesByNode, node, () => new Set());
  }

  triggerOf(node: string): Trigger | undefined {
    const { triggers = [] } = this.#draft.current;
    spend(triggers.length);
    return triggers.find(({ node_id }) => node_id === node);
  }

  setCapsule(key: string, capsule: Capsule): void {
    const earlier = member(this.#draft.current.prompt_capsules, key);
    if (earlier) this.capsulesOf(earlier.node_id ?? "").delete(key);
    this.capsulesOf(capsule.node_id ?? "").add(key);
    this.#draft.set(["prompt_capsules"], key, capsule);
  }

  remove(node: string): void {
    for (const key of this.capsulesOf(node)) {
      delete this.#draft.writable(["prompt_capsules"])[key];
      this.#draft.credit(["prompt_capsules", key]);
    }
    this.capsulesOf(node).clear();
    this.#replaceEntry(node, () => []);
  }

  /** `namesTool` keeps an `approval_required` entry beside the new id, since it is about more than the node. */
  rename(node: string, newId: string, namesTool: (entry: string) => boolean): void {
    const draft = this.#draft;
    for (const key of this.capsulesOf(node)) {
      draft.writable(["prompt_capsules", key]).node_id = newId;
      this.capsulesOf(newId).add(key);
    }
    this.capsulesOf(node).clear();
    if (this.triggerOf(node)) {
      const aimed = (trigger: Trigger) => (trigger.node_id === node ? { ...trigger, node_id: newId } : trigger);
      draft.current.triggers = draft.current.triggers?.map(aimed);
    }
    this.#replaceEntry(node, () => (namesTool(node) ? [node, newId] : [newId]));
  }

  #replaceEntry(entry: string, replacements: () => string[]): void {
    const entries = this.#draft.current.policy?.approval_required ?? [];
    spend(entries.length);
    const index = entries.indexOf(entry);
    if (index < 0) return;
    const others = entries.filter((each) => each !== entry);
    const added = replacements().filter((each) => !others.includes(each));
    this.#draft.writable(["policy"]).approval_required = others.toSpliced(index, 0, ...added);
  }
}
