import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { STATUS_WORDS } from "../../report/render/phrases.js";
import type { Proposal } from "../../schema/proposals.js";
import { show } from "../../util/text.js";
import { hrefTo } from "../address.js";
import { DownloadButton, saveFile } from "../parts/files.js";
import { Button, Heading, Loaded, useTitle, When } from "../parts/layout.js";
import { ReportView } from "../parts/report.js";
import { askForText, proposalRoute, useIsReviewer } from "../service/api.js";
import { RevisionDownloads } from "../workflows/history.js";
import { DecisionForm } from "./decision.js";
import { isSameReview, type ShownReview, useReview } from "./load.js";
import { SinceApproval, WhatMoved } from "./since.js";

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
      {status === "pending" && (
        <DecisionForm
          proposal={proposal}
          coversMore={now.sinceApproved !== undefined}
          nextStep={report.nextStep}
          isStale={isStale}
          onSettled={onSettled}
        />
      )}
      <div class="actions footer">
        <Button onClick={() => saveFile(`proposal-${id}.html`, report.page)}>Save the report</Button>
        <DownloadButton
          name={`proposal-${id}.json`}
          load={() => askForText(proposalRoute(id), "json")}
          what="proposal"
        />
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

function askedFor({ change, base_revision }: Proposal): string {
  if (!change) return "a change to";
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
        <Button class="primary" onClick={() => document.getElementById("decision")?.focus()}>
          Decide ↓
        </Button>
      )}
      {revision !== null && (
        <a class="button" href={hrefTo(["workflows", workflow], { revision })}>
          See revision {revision}
        </a>
      )}
    </div>
  );
}
