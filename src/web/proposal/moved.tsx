// A review can change while it is open. The tab remembers which one its reader began on, and shows what differs until
// they say that they have read it.

import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Report } from "../../schema/reports.js";
import { plural } from "../../util/text.js";
import { omit } from "../../util/values.js";
import { Button, Loaded, useFocusAtFirst } from "../parts/layout.js";
import { ReportPart } from "../parts/report.js";
import { keptInTab } from "../service/storage.js";
import { isSettled, useDifference } from "../workflows/compare.js";
import { RevisionsBetween } from "../workflows/history.js";
import type { ShownReview } from "./load.js";

/** As much of a review as it takes to tell how another differs. */
interface Reading {
  hash: string | null;
  revision: number | null;
  approved: number | null;
  ceiling: string | null;
  checked: Report["checked"];
  /** Each sentence, by its fingerprint. */
  reasons: Record<string, string>;
}

/** By proposal. */
const { kept: readings } = keptInTab<Record<string, Reading>>("seen", {});

const readingOf = ({ proposal, report }: ShownReview): Reading => ({
  hash: proposal.review_hash,
  revision: report.revision,
  approved: proposal.approved_revision,
  ceiling: proposal.report.hashes.parent_ceiling,
  checked: proposal.report.checked,
  reasons: Object.fromEntries(proposal.reasons.map(({ fingerprint, detail }) => [fingerprint, detail])),
});

export function markAsRead(now: ShownReview): void {
  const { id, status } = now.proposal;
  const others = omit(readings.value, id);
  readings.value = status === "pending" ? { ...others, [id]: readingOf(now) } : others;
}

/** The review that was last read, if a pending proposal now has another. */
export function useEarlierReading(now: ShownReview): Reading | undefined {
  const { id, status, review_hash } = now.proposal;
  useLayoutEffect(() => {
    if (status !== "pending" || !readings.peek()[id]) markAsRead(now);
  }, [now, id, status]);
  const reading = readings.value[id];
  return status === "pending" && reading?.hash !== review_hash ? reading : undefined;
}

const MOST_LISTED = 10;

function ReasonsOnlyIn({ title, one, other }: { title: string; one: Reading; other: Reading }) {
  const reasons = Object.entries(one.reasons).filter(([fingerprint]) => !(fingerprint in other.reasons));
  if (reasons.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <ul>
        {reasons.slice(0, MOST_LISTED).map(([fingerprint, detail]) => (
          <li key={fingerprint}>{detail}</li>
        ))}
        {reasons.length > MOST_LISTED && <li>And {reasons.length - MOST_LISTED} more.</li>}
      </ul>
    </>
  );
}

function otherMoves(seen: Reading, now: Reading): string[] {
  const [was, is] = [seen.checked, now.checked];
  return [
    seen.approved !== now.approved && `The last approved revision is now ${now.approved}.`,
    seen.ceiling !== now.ceiling && "The operator changed the ceiling.",
    was.config !== is.config && "The operator changed the config's tools or protected steps.",
    Boolean(was.allow_within_ceiling) !== Boolean(is.allow_within_ceiling) &&
      "The operator changed whether the ceiling allows what it names.",
    String(was.allow ?? []) !== String(is.allow ?? []) && "The operator changed which risks are allowed.",
    String(was.fail_on) !== String(is.fail_on) && "The operator changed which notices reject.",
    was.hold_all !== is.hold_all && "The operator changed whether every change is held.",
    was.version !== is.version && `patchgate is now version ${is.version}.`,
  ].filter((line) => line !== false);
}

interface MovedProps {
  seen: Reading;
  now: ShownReview;
  onRead: () => void;
}

export function WhatMoved({ seen, now, onRead }: MovedProps) {
  const panel = useFocusAtFirst<HTMLElement>();
  const reading = readingOf(now);
  const [after, upTo] = [seen.revision ?? 0, reading.revision ?? 0];
  const acknowledgement = (
    <div class="actions">
      <Button onClick={onRead}>I have read what moved</Button>
      <span class="soft">Below is the proposal as it now stands.</span>
    </div>
  );
  return (
    <section id="moved" class="notice warn moved" ref={panel} tabIndex={-1} aria-labelledby="moved-title">
      <h2 id="moved-title">This proposal has moved since you opened it</h2>
      {otherMoves(seen, reading).map((line) => (
        <p key={line}>{line}</p>
      ))}
      <ReasonsOnlyIn title="New reasons" one={reading} other={seen} />
      <ReasonsOnlyIn title="No longer reasons" one={seen} other={reading} />
      {after > 0 && upTo > after ? (
        <ChangedMeanwhile workflow={now.proposal.workflow} after={after} upTo={upTo}>
          {acknowledgement}
        </ChangedMeanwhile>
      ) : (
        acknowledgement
      )}
    </section>
  );
}

interface MeanwhileProps {
  workflow: string;
  after: number;
  upTo: number;
  /** What may be done once the lines are shown. */
  children: ComponentChildren;
}

function ChangedMeanwhile({ workflow, after, upTo, children }: MeanwhileProps) {
  const difference = useDifference(workflow, after, upTo);
  return (
    <>
      <h3>{plural(upTo - after, "revision")} came in between</h3>
      <RevisionsBetween workflow={workflow} after={after} upTo={upTo} />
      <h3>The lines that changed</h3>
      <Loaded query={difference} doing="show the lines that changed">
        {(report) => <ReportPart report={report} part="diffs" />}
      </Loaded>
      {isSettled(difference) && children}
    </>
  );
}
