import { expect, test } from "vitest";
import { chains, kindOfLeak, leaks, shortest } from "../../../support/models/chains.js";
import { forAll, scaled } from "../../../support/property.js";

// If A to B and B to C are accepted, A to C should be. It is not always, and the manual must list each way.

test("a chain of accepted changes whose sum is rejected is of a known kind", () => {
  const seen = { chains: 0, leaks: 0 };
  forAll(chains, 8000, (chain) => {
    if (chain.changes.length < 2) return;
    seen.chains++;
    if (!leaks(chain)) return;
    seen.leaks++;
    const least = shortest(chain);
    expect(kindOfLeak(least), JSON.stringify(least)).toBeDefined();
  });
  expect(seen.leaks).toBeGreaterThan(scaled(40));
  expect(seen.leaks / seen.chains).toBeLessThan(0.04);
});
