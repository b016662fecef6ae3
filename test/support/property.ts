import fc from "fast-check";

/** `npm test` runs a twentieth of the cases, and `npm run test:long` all of them, or this many times as many. */
export const SCALE = Number(process.env.PROPERTY_SCALE ?? 1);
const seed = Number(process.env.PROPERTY_SEED ?? 1);

/** A count of cases, at the scale of this run. */
export const scaled = (cases) => Math.floor(cases * SCALE);

export function forAll(arbitrary, cases, holds) {
  fc.assert(
    fc.property(arbitrary, (value) => void holds(value)),
    { seed, numRuns: scaled(cases) },
  );
}

export function forAllAsync(arbitrary, cases, holds) {
  return fc.assert(
    fc.asyncProperty(arbitrary, async (value) => void (await holds(value))),
    { seed, numRuns: scaled(cases) },
  );
}
