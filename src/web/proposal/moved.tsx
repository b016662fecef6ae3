import { useLayoutEffect, useRef } from "preact/hooks";
import { findingText } from "../../render/phrases.js";
import { STATUS_WORDS } from "../../render/statuses.js";
import type { Proposal, Reason } from "../../schema/proposals.js";
import { plural } from "../../support/words.js";
import type { ShownReview } from "./load.js";
import { RevisionsBetween } from "./revisions.js";

const MOST_LISTED = 10;

function onlyIn({ reasons }: Proposal, other: Proposal): Reason[] {
  const known = new Set(other.reasons.map(({ fingerprint }) => fingerprint));
  return reasons.filter(({ fingerprint }) => !known.has(fingerprint));
}

const ReasonList = ({ title, reasons }: { title: string; reasons: Reason[] }) =>
  reasons.length === 0 ? null : (
    <>
      <h3>{title}</h3>
      <ul>
        {reasons.slice(0, MOST_LISTED).map((reason) => (
          <li key={reason.fingerprint}>{findingText(reason)}</li>
        ))}
        {reasons.length > MOST_LISTED && <li>And {reasons.length - MOST_LISTED} more.</li>}
      </ul>
    </>
  );

function otherMoves(seen: Proposal, now: Proposal): string[] {
  const was = seen.report;
  const is = now.report;
  return [
    now.status !== "pending" && `It no longer waits. Its status is: ${STATUS_WORDS[now.status]}.`,
    seen.approved_revision !== now.approved_revision && `The last approved revision is now ${now.approved_revision}.`,
    was.hashes.parent_ceiling !== is.hashes.parent_ceiling && "The operator changed the ceiling.",
    was.checked.config !== is.checked.config && "The operator changed the config's marks.",
    Boolean(was.checked.allow_within_ceiling) !== Boolean(is.checked.allow_within_ceiling) &&
      "The operator changed whether the ceiling allows what it names.",
    String(was.checked.allow ?? []) !== String(is.checked.allow ?? []) &&
      "The operator changed which risks are allowed.",
    String(was.checked.fail_on) !== String(is.checked.fail_on) && "The operator changed which notices reject.",
    was.checked.version !== is.checked.version && `patchgate is now version ${is.checked.version}.`,
  ].filter((line) => line !== false);
}

interface MovedProps {
  seen: ShownReview;
  now: ShownReview;
  onRead: () => void;
}

/** What differs between the review that a person was shown and the one that stands. */
export function WhatMoved({ seen, now, onRead }: MovedProps) {
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    // Someone who is typing a reason keeps their place. The decision's own notice tells them.
    if (!(document.activeElement instanceof HTMLTextAreaElement)) panel.current?.focus();
  }, []);
  const after = seen.report.revision ?? 0;
  const upTo = now.report.revision ?? 0;
  const added = onlyIn(now.proposal, seen.proposal);
  const gone = onlyIn(seen.proposal, now.proposal);
  return (
    <section id="moved" class="notice warn moved" ref={panel} tabIndex={-1} aria-labelledby="moved-title">
      <h2 id="moved-title">This proposal has moved since you opened it</h2>
      {otherMoves(seen.proposal, now.proposal).map((line) => (
        <p key={line}>{line}</p>
      ))}
      <ReasonList title="New reasons" reasons={added} />
      <ReasonList title="No longer reasons" reasons={gone} />
      {added.length + gone.length === 0 && now.proposal.status === "pending" && <p>Its reasons are the same.</p>}
      {upTo > after && (
        <>
          <h3>{plural(upTo - after, "revision")} came in between</h3>
          <RevisionsBetween workflow={now.proposal.workflow} after={after} upTo={upTo} />
        </>
      )}
      <div class="actions">
        <button type="button" onClick={onRead}>
          I have read what moved
        </button>
        <span class="soft">Below is the proposal as it now stands.</span>
      </div>
    </section>
  );
}
