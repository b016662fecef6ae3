import { fault, malformed, type PatchgateError } from "../../util/errors.js";
import { chooseFrom, show, showAsSpelt } from "../../util/text.js";
import { dotted, isObject, type JsonObject, member, omit, type Path } from "../../util/values.js";
import type { Source } from "../harn/model/runtime-settings.js";

/**
 * One table of a runtime's file. It remembers which keys were read, so that whatever an importer does not model is
 * left over and can be kept as opaque.
 */
export class Section {
  readonly file: string;
  readonly path: Path;
  readonly values: JsonObject;
  readonly #read = new Map<string, Section | undefined>();

  constructor(file: string, path: Path, values: unknown) {
    this.file = file;
    this.path = path;
    if (values != null && !isObject(values))
      throw this.refusal(undefined, "must be a table of settings", "Give it keys and values.");
    this.values = values ?? {};
  }

  source(...keys: Path): Source {
    return { file: this.file, key: dotted([...this.path, ...keys]) };
  }

  /** The error for a file that the runtime would refuse. */
  refusal(key: string | undefined, complaint: string, hint: string): PatchgateError {
    const { key: name } = key === undefined ? this.source() : this.source(key);
    return malformed([
      fault(["files", this.file], `In ${showAsSpelt(this.file)}, ${name ? show(name) : "the top"} ${complaint}.`, hint),
    ]);
  }

  has(key: string): boolean {
    return this.peek(key) !== undefined;
  }

  peek(key: string): unknown {
    return member(this.values, key) ?? undefined;
  }

  take(key: string): unknown {
    this.#read.set(key, undefined);
    return this.peek(key);
  }

  #typed<T>(key: string, fits: (value: unknown) => boolean, what: string): T | undefined {
    const value = this.take(key);
    if (value === undefined || fits(value)) return value as T | undefined;
    throw this.refusal(key, `cannot be ${show(value)}`, `Make it ${what}.`);
  }

  text = (key: string) => this.#typed<string>(key, (value) => typeof value === "string", "a string");
  flag = (key: string) => this.#typed<boolean>(key, (value) => typeof value === "boolean", "true or false");
  count = (key: string) =>
    this.#typed<number>(key, (value) => Number.isInteger(value) && Number(value) >= 0, "a whole number of 0 or more");
  amount = (key: string) =>
    this.#typed<number>(key, (value) => typeof value === "number" && value >= 0, "a number of 0 or more");
  texts = (key: string) =>
    this.#typed<string[]>(
      key,
      (value) => Array.isArray(value) && value.every((each) => typeof each === "string" && each !== ""),
      "a list of names",
    );

  choice<T extends string>(key: string, valid: readonly T[]): T | undefined {
    const value = this.take(key);
    if (value === undefined || valid.includes(value as T)) return value as T | undefined;
    throw this.refusal(key, `cannot be ${show(value)}`, chooseFrom(value, valid));
  }

  required<T>(key: string, value: T | undefined): T {
    if (value === undefined || value === "") throw this.refusal(key, "is missing", "Add it.");
    return value;
  }

  section(key: string): Section {
    const inner = new Section(this.file, [...this.path, key], this.peek(key));
    this.#read.set(key, inner);
    return inner;
  }

  /** A list of tables. What is left over in each is the caller's to keep. */
  sections(key: string): Section[] {
    const list = this.#typed<unknown[]>(key, Array.isArray, "a list of tables") ?? [];
    return list.map((values, index) => new Section(this.file, [...this.path, key, index], values));
  }

  unknownKeys(known: readonly string[]): string[] {
    return Object.keys(this.values).filter((key) => !known.includes(key));
  }

  refuseUnknownKeys(known: readonly string[]): this {
    const [key] = this.unknownKeys(known);
    if (key !== undefined) throw this.refusal(key, "is not a known key", chooseFrom(key, known));
    return this;
  }

  /** Every setting that was not read, here or in a section below. */
  rest(): JsonObject {
    const inner = [...this.#read].flatMap(([key, section]) => {
      const rest = section?.rest() ?? {};
      return Object.keys(rest).length > 0 ? [[key, rest] as const] : [];
    });
    return { ...omit(this.values, ...this.#read.keys()), ...Object.fromEntries(inner) };
  }
}
