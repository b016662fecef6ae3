import fc from "fast-check";

const scale = Number(process.env.PROPERTY_SCALE ?? 1);
const seed = Number(process.env.PROPERTY_SEED ?? 1);

/** Seeded and quick. `PROPERTY_SCALE=100` runs a hundred times as many cases, and `PROPERTY_SEED` picks others. */
export function forAll(arbitrary, cases, holds) {
  fc.assert(
    fc.property(arbitrary, (value) => void holds(value)),
    { seed, numRuns: cases * scale },
  );
}

export function forAllAsync(arbitrary, cases, holds) {
  return fc.assert(
    fc.asyncProperty(arbitrary, async (value) => void (await holds(value))),
    { seed, numRuns: cases * scale },
  );
}
