import { useLayoutEffect, useRef } from "preact/hooks";
import { findingText, STATUS_WORDS } from "../../report/render/phrases.js";
import type { Proposal, Reason, RevisionItem } from "../../schema/proposals.js";
import { plural } from "../../util/text.js";
import { hrefTo, queryText } from "../address.js";
import { Button, Loaded } from "../parts/layout.js";
import { ReportView } from "../parts/report.js";
import { ask, useFixed, workflowRoute } from "../service/api.js";
import { Difference } from "../workflows/compare.js";
import { RevisionRow } from "../workflows/history.js";
import type { ShownReview } from "./load.js";

/** What else was applied after the last approval. Approving a proposal approves all of that too. */
export function SinceApproval({ proposal, report, sinceApproved }: ShownReview) {
  const { workflow, approved_revision: approved, status } = proposal;
  const current = report.revision;
  if (approved === null || current === null) return null;
  return (
    <section class="since">
      <h2>Since the last approval</h2>
      {current === approved ? (
        <p>Nothing else was applied after a person approved revision {approved}.</p>
      ) : (
        <>
          <p>
            A person approved revision {approved}, and these came after it.{" "}
            {status === "pending" && <strong>Approving this proposal approves them too.</strong>}
          </p>
          <RevisionsBetween workflow={workflow} after={approved} upTo={current} />
          <Difference id={workflow} from={approved} to={current} level={3} />
        </>
      )}
      {sinceApproved && (
        <details>
          <summary>Those and this proposal, as one change</summary>
          <ReportView report={sinceApproved} level={3} />
        </details>
      )}
    </section>
  );
}

const MOST_LISTED = 10;

/** The revisions after one, up to another. */
function RevisionsBetween({ workflow, after, upTo }: { workflow: string; after: number; upTo: number }) {
  // A history's cursor is the number below which its page starts.
  const query = queryText({ cursor: upTo + 1, limit: Math.min(upTo - after, MOST_LISTED) });
  const route = workflowRoute(workflow, `/revisions${query}`);
  const page = useFixed([route], (signal) => ask<{ items: RevisionItem[] }>(route, { signal }));
  return (
    <Loaded query={page} doing="load the revisions">
      {({ items }) => (
        <>
          <ul class="list">
            {items.map((item) => (
              <RevisionRow key={item.revision} workflow={workflow} item={item} />
            ))}
          </ul>
          {upTo - after > items.length && (
            <p>
              And {upTo - after - items.length} before those, in{" "}
              <a href={hrefTo(["workflows", workflow, "history"])}>the history</a>.
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}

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
        <Button onClick={onRead}>I have read what moved</Button>
        <span class="soft">Below is the proposal as it now stands.</span>
      </div>
    </section>
  );
}
