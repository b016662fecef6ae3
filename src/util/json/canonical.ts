// One spelling for each value, so that equal values have equal hashes.

import { hash } from "node:crypto";
import { isContainer, type JsonObject } from "../values.js";
import { canonicalNumber } from "./spelling.js";

/** Canonical JSON (RFC 8785), except that an integer keeps all its digits. A number's container knows those. */
export function canonical(value: unknown, container?: object, key: string | number = ""): string {
  if (typeof value === "number") return canonicalNumber(container, key, value);
  if (!isContainer(value)) return JSON.stringify(value ?? null);
  return containerText(value, canonical, (keys) => keys.sort());
}

/** A value comes with its place, because its container knows how a number was spelt. */
export type Writer = (value: unknown, container?: object, key?: string | number) => string;

/** A list or an object as JSON, with its keys in this order. A member that is undefined is left out. */
export function containerText(container: object, write: Writer, inOrder: (keys: string[]) => string[]): string {
  if (Array.isArray(container)) return `[${container.map((item, index) => write(item, container, index)).join(",")}]`;
  const object = container as JsonObject;
  const keys = inOrder(Object.keys(object).filter((key) => object[key] !== undefined));
  return `{${keys.map((key) => `${JSON.stringify(key)}:${write(object[key], object, key)}`).join(",")}}`;
}

export const hashOf = (value: unknown): string => `sha256:${sha256(canonical(value))}`;

export const sha256 = (text: string): string => hash("sha256", text);
