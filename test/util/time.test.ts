import { expect, test } from "vitest";
import { endIn, timeIn } from "../../src/util/time.js";

test.each([
  ["2027-03-31", "2027-03-31T00:00:00.000Z", "2027-03-31T23:59:59.999Z"],
  ["2028-02-29", "2028-02-29T00:00:00.000Z", "2028-02-29T23:59:59.999Z"],
  ["2027-03-31T09:30Z", "2027-03-31T09:30:00.000Z"],
  ["2027-03-31T09:30:15", "2027-03-31T09:30:15.000Z"],
  ["2027-03-31T00:30:00.25+02:00", "2027-03-30T22:30:00.250Z"],
  ["2027-03-31T00:30:00 02:00", "2027-03-30T22:30:00.000Z"],
])("%s is read in UTC", (text, first, last = first) => {
  expect([timeIn(text, "first"), timeIn(text, "last")]).toEqual([first, last]);
});

test.each([
  "",
  "yesterday",
  "2027",
  "2027-02-29",
  "2027-13-01",
  "31/03/2027",
  "2027-03-31T25:00Z",
  "9999-12-31T23:00-05:00",
])("%j is no time", (text) => expect(timeIn(text, "first")).toBeUndefined());

test("a token's end is a span from now, or the end of a day", () => {
  const now = Date.parse("2027-01-01T12:00:00Z");
  expect(["90d", "12h", "15m", "30s", "2027-01-01"].map((text) => endIn(text, now))).toEqual([
    "2027-04-01T12:00:00.000Z",
    "2027-01-02T00:00:00.000Z",
    "2027-01-01T12:15:00.000Z",
    "2027-01-01T12:00:30.000Z",
    "2027-01-01T23:59:59.999Z",
  ]);
  for (const text of ["soon", "90", "-1d", "1.5h", "3y", "99999999d", "2027-01-01T13:00Z"]) {
    expect(endIn(text, now), text).toBeUndefined();
  }
});
