import { noticeRejects } from "../../authority/risks.js";
import { Patterns } from "../../model/patterns.js";
import type { Review } from "../../report/review.js";
import type { Settings } from "../../report/settings.js";
import type { Reason } from "../../schema/proposals.js";

/** A review, and the revision that it compares with. */
export interface ReviewSince {
  review: Review;
  revision: number | null;
}

/**
 * An `unheld_grant` that was approved. From then on no bundle shows on what terms the tool was held, so a person must
 * see its next holder.
 */
export interface Unsettled {
  tool: string;
  reason: Reason;
}

const foundIn = ({ review: { report }, revision }: ReviewSince): Reason[] =>
  report.capability_delta.widening.map((each) => ({ ...each, since_revision: revision }));

function firstOfEach<T>(items: T[], keyOf: (item: T) => string): T[] {
  const byKey = new Map<string, T>();
  for (const item of items) if (!byKey.has(keyOf(item))) byKey.set(keyOf(item), item);
  return [...byKey.values()];
}

function unheldIn(since: ReviewSince): Unsettled[] {
  const reasons = foundIn(since).filter(({ kind }) => kind === "unheld_grant");
  if (reasons.length === 0) return [];
  const { unheld } = since.review.holdings();
  return reasons.flatMap((reason) => {
    const tool = unheld.get(reason.fingerprint);
    return tool === undefined ? [] : [{ tool, reason }];
  });
}

/** The reasons of all the reviews, the latest revision's first, and what is unsettled if they are approved. */
export function reasonsOf(
  reviews: [now: ReviewSince, ...earlier: ReviewSince[]],
  unsettled: Unsettled[],
  settings: Settings,
): { reasons: Reason[]; unsettled: Unsettled[] } {
  const newlyHeld = Patterns.of(unsettled.length > 0 ? reviews[0].review.holdings().newlyHeld : []);
  const revived = unsettled
    .filter(({ tool, reason }) => newlyHeld.overlaps(tool) && noticeRejects(reason, settings))
    .map(({ reason }) => reason);
  const stillUnsettled = unsettled.filter(({ tool }) => !newlyHeld.covers(tool));
  return {
    reasons: firstOfEach([...reviews.flatMap(foundIn), ...revived], ({ fingerprint }) => fingerprint),
    unsettled: firstOfEach([...reviews.flatMap(unheldIn), ...stillUnsettled], ({ tool }) => tool),
  };
}
