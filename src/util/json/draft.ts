// A JSON value under edit, and the record of which operation wrote each part of it.

import jsonPatch from "fast-json-patch";
import { lazy, remember } from "../collections.js";
import { spend } from "../limits.js";
import { isObject, type JsonObject, member, type Path, pointerStep, pointerTo, setMember } from "../values.js";
import { canonical } from "./print.js";
import { editableCopy, hasSpelling, numberSpellingsOf, type Written } from "./spelling.js";

/** One step of an edit. Every operation of a patch comes down to these. */
export interface Write {
  /** The index of the operation that made it. */
  author: number;
  op: "add" | "remove" | "replace";
  /** A list's index is a number here. */
  path: Path;
  was: unknown;
  is: unknown;
}

/** Who wrote a place. With a `value`, which is what came or went, it also answers for the places above. */
export interface Credit {
  author: number;
  value?: unknown;
}

interface Credits {
  /** It has the keys of its container, so in a list it shifts with the items. */
  members: Record<string, Credit | undefined>;
  /** A list's items that are gone, and so have no place. */
  removed: Credit[];
}

/** Most writes set a key or append an item, which needs no pointer to be made and read. */
function writeIn(container: object, op: Write["op"], key: string | number, value: unknown): void {
  const moves = op === "remove" || (op === "add" && Array.isArray(container) && key !== container.length);
  if (moves) jsonPatch.applyOperation(container, { op, path: pointerStep(key), value }, false, true, false);
  else setMember(container as JsonObject, key, value);
}

/** It copies only the containers on the way to a change, so the original stays as it was and shares all the rest. */
export class JsonDraft<Doc = unknown> {
  /** The index of the operation in hand. */
  author = 0;
  readonly writes: Write[] = [];
  /** Gives the top of the document a parent, like any other value. */
  readonly #holder: JsonObject;
  /** Its keys are the draft's own copies. */
  readonly #credits = new Map<unknown, Credits>();

  constructor(original: Doc) {
    this.#holder = this.#copyOf({ top: original });
  }

  /** JSON Patch can leave anything here, so it is a `Doc` only once it has been checked. */
  get current(): Doc {
    return this.#holder.top as Doc;
  }

  #copyOf(container: object): JsonObject {
    const copy = editableCopy(container);
    const members = Array.isArray(copy) ? new Array(copy.length) : Object.create(null);
    this.#credits.set(copy, { members, removed: [] });
    return copy as JsonObject;
  }

  /** The container at `path`, made if it is missing. A change to it is credited to no operation. */
  writable(path: Path): JsonObject {
    let container = this.#ownCopyIn(this.#holder, "top");
    for (const key of path) container = this.#ownCopyIn(container, key);
    return container;
  }

  #ownCopyIn(container: JsonObject, key: string | number): JsonObject {
    // No inherited value is one of the draft's copies, so this needs no test for an own key.
    if (!this.#credits.has(container[key])) setMember(container, key, this.#copyOf(member(container, key) ?? {}));
    return container[key] as JsonObject;
  }

  #placeOf(path: Path): { parent: JsonObject; key: string | number; credits: Credits } {
    const parent = path.length === 0 ? this.#holder : this.writable(path.slice(0, -1));
    return { parent, key: path.at(-1) ?? "top", credits: this.#credits.get(parent) as Credits };
  }

  /** The caller has made sure that the place exists, or for `add` that its parent does. */
  write(op: Write["op"], path: Path, { value, digits }: Written = {}, credit: Credit = { author: this.author }): void {
    const { parent, key, credits } = this.#placeOf(path);
    const isList = Array.isArray(parent);
    const was = isList && op === "add" ? undefined : member(parent, key);
    if (digits !== undefined || hasSpelling(parent)) writeIn(numberSpellingsOf(parent), op, key, digits);
    writeIn(parent, op, key, value);
    if (isList) writeIn(credits.members, op, key, credit);
    else credits.members[key] = credit;
    if (isList && op === "remove") credits.removed.push(credit);
    this.writes.push({ author: this.author, op, path, was, is: value });
  }

  /** Gives an object's member another key. Whoever wrote it still has. */
  protected rename(path: Path, newKey: string): void {
    const { parent, key, credits } = this.#placeOf(path);
    setMember(parent, newKey, parent[key]);
    credits.members[newKey] = credits.members[key];
    delete parent[key];
    delete credits.members[key];
  }

  /** Credits the operation in hand with an object's member, without writing it. */
  protected credit(path: Path): void {
    const { key, credits } = this.#placeOf(path);
    credits.members[key] = { author: this.author };
  }

  /** Ask once the last write is made. */
  authors(): Authors {
    return new Authors(() => this.allCredits());
  }

  protected allCredits(): [Path, Credit][] {
    const found: [Path, Credit][] = [];
    const visit = (container: JsonObject, path: Path, { members, removed }: Credits) => {
      const pathTo = (key: string | number) => (container === this.#holder ? [] : [...path, key]);
      const note = (credit: Credit | undefined, key: string | number) => credit && found.push([pathTo(key), credit]);
      const enter = (inner: unknown, key: string | number) => {
        const credits = this.#credits.get(inner);
        if (credits) visit(inner as JsonObject, pathTo(key), credits);
      };
      for (const credit of removed) note(credit, "-");
      if (Array.isArray(members) && Array.isArray(container)) {
        members.forEach(note);
        container.forEach(enter);
      } else {
        for (const key of Object.keys(members)) note(members[key], key);
        for (const key of Object.keys(container)) enter(container[key], key);
      }
    };
    visit(this.#holder, [], this.#credits.get(this.#holder) as Credits);
    return found;
  }
}

/** What a value is known by, so that the tool "shell" is found in `{"name": "shell"}`. */
const nameOf = (value: unknown): string => canonical(isObject(value) && value.name ? value.name : value);

/** The writes below one place: the last, and the last of each value. */
interface Below {
  last: number;
  byValue: Map<string, number>;
}

/** Which operation wrote each place of a result. It is worked out when first asked, as most patches have no finding. */
export class Authors {
  static readonly NONE = new Authors(() => []);

  readonly #all: () => ReadonlySet<number>;
  readonly #byPointer: () => ReadonlyMap<string, number>;
  readonly #below: () => ReadonlyMap<string, Below>;

  constructor(findCredits: () => readonly [Path, Credit][]) {
    const credits = lazy(findCredits);
    this.#byPointer = lazy(() => new Map(credits().map(([path, { author }]) => [pointerTo(path), author])));
    this.#all = lazy(() => new Set(this.#byPointer().values()));
    this.#below = lazy(() => indexBelow(credits()));
  }

  /** The operations of which something is left. */
  get all(): ReadonlySet<number> {
    return this.#all();
  }

  /** The operation that wrote this very place. */
  at(path: Path): number | undefined {
    return this.#byPointer().get(pointerTo(path));
  }

  /** The operation that wrote a place, or the nearest place above it. */
  of(path: Path): number | undefined {
    let pointer = "";
    let author = this.#byPointer().get(pointer);
    for (const key of path) {
      pointer += pointerStep(key);
      author = this.#byPointer().get(pointer) ?? author;
    }
    return author;
  }

  /**
   * The operation to blame for something at a place, which is about these values. A finding about a list of tools is
   * laid to the operation that added its tool, and not to another that added a harmless one.
   */
  behind(path: Path, values: readonly unknown[] = []): number | undefined {
    const below = this.#below().size > 0 ? this.#below().get(pointerTo(path)) : undefined;
    const [named] = values.flatMap((value) => (value == null ? [] : (below?.byValue.get(nameOf(value)) ?? [])));
    return named ?? this.of(path) ?? below?.last;
  }
}

function indexBelow(credits: readonly [Path, Credit][]): Map<string, Below> {
  const index = new Map<string, Below>();
  const withValues = credits.filter(([, { value }]) => value !== undefined);
  for (const [path, { author, value }] of withValues.sort(([, one], [, other]) => one.author - other.author)) {
    const name = nameOf(value);
    spend(name.length);
    let pointer = "";
    for (const key of path) {
      const below = remember(index, pointer, () => ({ last: author, byValue: new Map() }));
      below.last = author;
      below.byValue.set(name, author);
      pointer += pointerStep(key);
    }
  }
  return index;
}
