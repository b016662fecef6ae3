// Times as people write them, read into ISO text in UTC. That sorts as the times do, so the store compares it as text.

const DAY = 86_400_000;
const UNITS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY };

/** In a query, a plus that is not escaped arrives as a space. */
const DAY_OR_TIME = /^(\d{4}-\d\d-\d\d)(?:(T\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[ +-]\d\d:\d\d)?)?$/;

/** Undefined for what is no time, or lies outside the years of four digits. */
function isoText(time: number): string | undefined {
  const text: string | null = new Date(time).toJSON();
  return text && /^\d{4}-/.test(text) ? text : undefined;
}

export const TIME_HINT = "Use a day such as 2027-03-31, or a time such as 2027-03-31T09:30:00Z.";

/** An ISO time, by default in UTC, or else the first or the last millisecond of a day. Undefined if it is neither. */
export function timeIn(text: string, ofDay: "first" | "last"): string | undefined {
  const [, day, time, zone = "Z"] = DAY_OR_TIME.exec(text) ?? [];
  const midnight = Date.parse(`${day}T00:00Z`);
  // Date would take the 30th of February for a day in March.
  if (!day || !isoText(midnight)?.startsWith(day)) return undefined;
  if (time) return isoText(Date.parse(`${day}${time}${zone.replace(" ", "+")}`));
  return isoText(ofDay === "first" ? midnight : midnight + DAY - 1);
}

/** The last millisecond of a span such as `90d` that starts now, or of a day. Undefined if it is neither. */
export function endIn(text: string, now: number): string | undefined {
  const [, count, unit = ""] = /^(\d+)([smhd])$/.exec(text) ?? [];
  if (count) return isoText(now + Number(count) * (UNITS[unit] ?? 0));
  return text.includes("T") ? undefined : timeIn(text, "last");
}
