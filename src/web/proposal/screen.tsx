import { useRef, useState } from "preact/hooks";
import { STATUS_WORDS } from "../../report/render/phrases.js";
import type { Proposal } from "../../schema/proposals.js";
import { shorten, show } from "../../util/text.js";
import { goTo, hrefTo } from "../address.js";
import { type QueueFilter, QueueLinks, useQueue } from "../inbox/queue.js";
import { DownloadButton, saveFile } from "../parts/files.js";
import { WorkflowName } from "../parts/filters.js";
import { Button, Heading, Loaded, Quotation, useKeys, useTitle, When } from "../parts/layout.js";
import { reasonFor } from "../parts/reason.js";
import { ReportPart, ReportView } from "../parts/report.js";
import { askForText, proposalRoute, useIsReviewer } from "../service/api.js";
import { RevisionDownloads, RevisionList } from "../workflows/history.js";
import { DecisionForm, Outcome } from "./decision.js";
import { type ShownReview, type SinceQuery, useReview, useSinceApproval } from "./load.js";
import { markAsRead, useEarlierReading, WhatMoved } from "./moved.js";

export function ProposalScreen({ id, filter }: { id: string; filter: QueueFilter }) {
  const review = useReview(id);
  return (
    <>
      {!review.data && <Heading>Proposal</Heading>}
      <Loaded query={review} doing="load the proposal">
        {(now) => <ReviewPage now={now} filter={filter} refresh={review.refetch} />}
      </Loaded>
    </>
  );
}

const goToPart = (id: string) => () => document.getElementById(id)?.focus();

function obstacleToApproval(hasMoved: boolean, since: SinceQuery | undefined) {
  if (hasMoved) {
    return (
      <>
        The proposal has moved. Read how, before you approve it.{" "}
        <Button onClick={goToPart("moved")}>See what moved</Button>
      </>
    );
  }
  if (!since || since.data) return undefined;
  if (!since.error) return "Loading what else an approval would cover…";
  return (
    <>
      What else an approval would cover could not be shown, so you cannot approve yet.{" "}
      <Button onClick={() => since.refetch()}>Load it again</Button>
    </>
  );
}

function ReviewPage({ now, filter, refresh }: { now: ShownReview; filter: QueueFilter; refresh: () => unknown }) {
  const { proposal, report } = now;
  const { id, workflow, status, revision, seen_before } = proposal;
  const isPending = status === "pending";
  const [wasPending] = useState(isPending);
  const canDecide = useIsReviewer() && isPending;
  const seen = useEarlierReading(now);
  const since = useSinceApproval(now);
  const queue = useQueue(proposal, filter);
  const top = useRef<HTMLDivElement>(null);
  useTitle(`${STATUS_WORDS[status]}: a proposal to ${show(workflow)}`);
  // Someone who was typing when a colleague decided goes on for a few keys, which must not lead away.
  const leadTo = (href: string | undefined) => () => href && (isPending || !reasonFor(id).text) && goTo(href);
  useKeys({ j: leadTo(queue.next), k: leadTo(queue.previous), d: goToPart("decision") });

  function onRead() {
    markAsRead(now);
    top.current?.focus();
  }

  return (
    <>
      <div class="toolbar" ref={top} tabIndex={-1}>
        <QueueLinks {...queue} />
        <span class="soft keys">
          <kbd>j</kbd> next, <kbd>k</kbd> previous{canDecide && ", "}
          {canDecide && <kbd>d</kbd>} {canDecide && "decide"}
        </span>
        {canDecide && (
          <Button class="primary" aria-keyshortcuts="d" onClick={goToPart("decision")}>
            Decide ↓
          </Button>
        )}
        {revision !== null && (
          <a class="button" href={hrefTo(["workflows", workflow], { revision })}>
            See revision {revision}
          </a>
        )}
      </div>
      <Byline proposal={proposal} exists={report.revision !== null || revision !== null} />
      {seen && <WhatMoved seen={seen} now={now} onRead={onRead} />}
      {seen_before && <SeenBefore {...seen_before} />}
      <ReportView report={report} level={1} />
      {since && <SinceApproval since={since} proposal={proposal} />}
      {isPending ? (
        <DecisionForm
          review={now}
          coversMore={since !== undefined}
          obstacle={obstacleToApproval(seen !== undefined, since)}
          refresh={refresh}
        />
      ) : (
        <Outcome review={now} queue={queue} wasPending={wasPending} />
      )}
      <div class="actions footer">
        <Button onClick={() => saveFile(`proposal-${id}.html`, report.page)}>Save the report</Button>
        <DownloadButton
          name={`proposal-${id}.json`}
          load={() => askForText(proposalRoute(id), "json")}
          what="proposal"
        />
        {revision !== null && <RevisionDownloads workflow={workflow} revision={revision} />}
      </div>
    </>
  );
}

function askedFor({ change, base_revision }: Proposal): string {
  if (change?.revision !== undefined) return `a rollback to revision ${change.revision} of`;
  return base_revision === null ? "a new workflow," : "a change to";
}

function Byline({ proposal, exists }: { proposal: Proposal; exists: boolean }) {
  const { author, workflow, workflow_name, created_at, decision } = proposal;
  const name = <WorkflowName id={workflow} name={workflow_name} />;
  return (
    <p class="byline">
      <strong>{author}</strong> proposed {askedFor(proposal)}{" "}
      {exists ? <a href={hrefTo(["workflows", workflow])}>{name}</a> : name}{" "}
      <span class="soft">
        · <When at={created_at} />
        {decision && (
          <>
            {" "}
            · decided <When at={decision.at} />
          </>
        )}
      </span>
    </p>
  );
}

/** The link has all of it, and what is gained must stay on the first screen. */
const LONGEST_REASON = 120;

const SeenBefore = ({ proposal, by, at, reason }: NonNullable<Proposal["seen_before"]>) => (
  <div class="notice bad seen-before">
    <strong>{by}</strong> rejected or undid <a href={hrefTo(["proposals", proposal])}>the same change</a> before, on{" "}
    <When at={at} />.{reason && <Quotation>{shorten(reason, LONGEST_REASON)}</Quotation>}
  </div>
);

/** What else was applied after the last approval. Approving a proposal approves all of that too. */
const SinceApproval = ({ since, proposal: { workflow, status } }: { since: SinceQuery; proposal: Proposal }) => (
  <section class="since">
    <h2>Since the last approval</h2>
    <Loaded query={since} doing="load what was applied since the last approval">
      {({ approved, upTo, revisions, report }) => (
        <>
          <p>
            A person approved revision {approved}, and these came after it.{" "}
            {status === "pending" && <strong>Approving this proposal approves them too.</strong>}
          </p>
          <RevisionList workflow={workflow} items={revisions} total={upTo - approved} />
          <h3>All that differs from revision {approved}, with this proposal</h3>
          <ReportPart report={report} part="diffs" />
        </>
      )}
    </Loaded>
  </section>
);
