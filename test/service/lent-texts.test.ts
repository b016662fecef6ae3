import fc from "fast-check";
import { expect, test } from "vitest";
import { TextBorrower, TextLender } from "../../src/service/lent-texts.js";
import { forAll } from "../support/property.js";

const MIB = 2 ** 20;
const taskWith = (stored) => ({ body: new Uint8Array(), stored });

test("a large text crosses to a worker once, and a small one every time", () => {
  const lender = new TextLender();
  const task = taskWith({ current: "c".repeat(100_000), change: "{}" });
  const [first, second] = [lender.pack(task), lender.pack(task)].map((parcel) => JSON.stringify(parcel));
  expect(first.length).toBeGreaterThan(100_000);
  expect(second.length).toBeLessThan(200);
  expect(second).toContain("change");
});

test("a worker gets every task whole, and keeps a bounded amount, whatever came before", () => {
  const texts = [0, 0.02, 0.02, 1, 3, 3, 3, 4, 4, 5].map((size, index) => `${index}`.repeat(size * MIB));
  const text = fc.option(fc.nat(texts.length - 1), { nil: undefined });
  forAll(fc.array(fc.record({ current: text, approved: text, base: text, target: text })), 100, (choices) => {
    const lender = new TextLender();
    const borrower = new TextBorrower();
    const kept = new Map();
    for (const choice of choices) {
      const task = taskWith(Object.fromEntries(Object.entries(choice).map(([name, index]) => [name, texts[index]])));
      const parcel = lender.pack(task);
      const { stored } = borrower.unpack(parcel);
      expect(Object.keys(choice).filter((name) => stored[name] !== task.stored[name])).toEqual([]);
      for (const [id, { length }] of parcel.lent) kept.set(id, length);
      for (const id of parcel.recalled) kept.delete(id);
      expect([...kept.values()].reduce((sum, length) => sum + length, 0)).toBeLessThanOrEqual(8 * MIB);
    }
  });
});

test("a worker that lacks a text fails, and does not judge without it", () => {
  const lender = new TextLender();
  const task = taskWith({ current: "c".repeat(100_000) });
  lender.pack(task);
  expect(() => new TextBorrower().unpack(lender.pack(task))).toThrow("lacks a text");
});
