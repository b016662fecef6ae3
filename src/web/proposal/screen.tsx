import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { STATUS_WORDS } from "../../render/statuses.js";
import { show } from "../../support/words.js";
import { hrefTo } from "../address.js";
import { DownloadButton, saveFile } from "../parts/files.js";
import { Heading, useTitle } from "../parts/layout.js";
import { Loaded } from "../parts/loading.js";
import { ReportView } from "../parts/report.js";
import { askForText } from "../service/request.js";
import { proposalRoute } from "../service/routes.js";
import { RevisionDownloads } from "../workflows/downloads.js";
import { Byline } from "./byline.js";
import { DecisionForm } from "./decision.js";
import { isSameReview, type ShownReview, useReview } from "./load.js";
import { WhatMoved } from "./moved.js";
import { SinceApproval } from "./since.js";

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
          isStale={isStale}
          onSettled={onSettled}
        />
      )}
      <div class="actions footer">
        <button type="button" onClick={() => saveFile(`proposal-${id}.html`, report.page)}>
          Save the report
        </button>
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
