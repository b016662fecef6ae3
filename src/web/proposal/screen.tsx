import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { STATUS_WORDS } from "../../render/statuses.js";
import type { Proposal } from "../../schema/proposals.js";
import { show } from "../../support/words.js";
import { hrefTo } from "../address.js";
import { DownloadButton, saveFile } from "../parts/files.js";
import { Heading, useTitle, When } from "../parts/layout.js";
import { Loaded } from "../parts/loading.js";
import { ReportView } from "../parts/report.js";
import { askForText } from "../service/request.js";
import { proposalRoute } from "../service/routes.js";
import { useIsReviewer } from "../service/session.js";
import { RevisionDownloads } from "../workflows/downloads.js";
import { DecisionForm } from "./decision.js";
import { isSameReview, type ShownReview, useReview } from "./load.js";
import { WhatMoved } from "./moved.js";
import { RevisionsBetween } from "./revisions.js";

function askedFor({ change, base_revision }: Proposal): string {
  if (change.revision !== undefined) return `a rollback to revision ${change.revision} of`;
  if (change.patch) return "a patch to";
  return base_revision === null ? "a new workflow," : "a new bundle for";
}

function Byline({ proposal, exists }: { proposal: Proposal; exists: boolean }) {
  const { author, workflow, created_at, status, revision, decision } = proposal;
  const canDecide = useIsReviewer() && status === "pending";
  return (
    <div class="heading byline">
      <p>
        <strong>{author}</strong> proposed {askedFor(proposal)}{" "}
        {exists ? <a href={hrefTo(["workflows", workflow])}>{show(workflow)}</a> : <strong>{show(workflow)}</strong>}{" "}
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
      {canDecide && (
        <button type="button" class="primary" onClick={() => document.getElementById("decision")?.focus()}>
          Approve or reject ↓
        </button>
      )}
      {revision !== null && (
        <a class="button" href={hrefTo(["workflows", workflow], { revision })}>
          See revision {revision}
        </a>
      )}
    </div>
  );
}

function SinceApproval({ proposal, report, sinceApproved }: ShownReview) {
  const { workflow, approved_revision: approved, status } = proposal;
  if (approved === null || report.revision === null) return null;
  return (
    <section class="since">
      <h2>Since the last approval</h2>
      {report.revision === approved ? (
        <p>Nothing else was applied after a person approved revision {approved}.</p>
      ) : (
        <>
          <p>
            A person last approved revision {approved}, and these came after it.{" "}
            {status === "pending" && <strong>Approving this proposal approves them too.</strong>}
          </p>
          <RevisionsBetween workflow={workflow} after={approved} upTo={report.revision} />
        </>
      )}
      {sinceApproved && (
        <>
          <p>Together with this proposal, they come to this.</p>
          <ReportView report={sinceApproved} level={3} />
        </>
      )}
    </section>
  );
}

function ReviewPage({ now, refresh }: { now: ShownReview; refresh: () => Promise<unknown> }) {
  const { proposal, report } = now;
  const { id, workflow, status, revision } = proposal;
  const [seen, setSeen] = useState(now);
  const [isOwnDecision, setIsOwnDecision] = useState(false);
  const top = useRef<HTMLDivElement>(null);
  const isStale = !isOwnDecision && !isSameReview(seen.proposal, proposal);
  useTitle(`${STATUS_WORDS[status]}: a proposal to ${show(workflow)}`);
  useLayoutEffect(() => {
    if (isOwnDecision && status !== "pending") top.current?.focus();
  }, [isOwnDecision, status]);

  function onSettled(isDecided: boolean) {
    if (isDecided) setIsOwnDecision(true);
    return refresh();
  }

  function onRead() {
    setSeen(now);
    top.current?.focus();
  }

  return (
    <>
      <div ref={top} tabIndex={-1}>
        <Byline proposal={proposal} exists={report.revision !== null || revision !== null} />
      </div>
      {isStale && <WhatMoved seen={seen} now={now} onRead={onRead} />}
      <ReportView report={report} level={1} />
      <SinceApproval {...now} />
      {status === "pending" && <DecisionForm proposal={proposal} isStale={isStale} onSettled={onSettled} />}
      <div class="actions footer">
        <button type="button" onClick={() => saveFile(`proposal-${id}.html`, report.page)}>
          Save the report
        </button>
        <DownloadButton name={`proposal-${id}.json`} load={() => askForText(proposalRoute(id), "json")}>
          Download the proposal
        </DownloadButton>
        {revision !== null && <RevisionDownloads workflow={workflow} revision={revision} />}
        <a class="back" href={hrefTo([])}>
          Back to the inbox
        </a>
      </div>
    </>
  );
}

export function ProposalScreen({ id }: { id: string }) {
  const review = useReview(id);
  return (
    <>
      {!review.data && <Heading>Proposal</Heading>}
      <Loaded query={review} doing="load the proposal">
        {(now) => <ReviewPage now={now} refresh={review.refetch} />}
      </Loaded>
    </>
  );
}
