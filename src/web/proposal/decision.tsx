import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { STATUS_WORDS, withoutOperations } from "../../report/render/phrases.js";
import type { Proposal } from "../../schema/proposals.js";
import { hrefTo, returning } from "../address.js";
import type { Queue } from "../inbox/queue.js";
import { Button, FailureNotice, Quotation, Waiting } from "../parts/layout.js";
import { forgetReason, ReasonField, reasonFor, type TypedReason, useActionWithReason } from "../parts/reason.js";
import { ReportPart } from "../parts/report.js";
import { decide, problemIn, useIsReviewer, useVisitor } from "../service/api.js";
import type { ShownReview } from "./load.js";

const DECISIONS = {
  approval: { verb: "approve", status: "applied" },
  rejection: { verb: "reject", status: "rejected" },
  withdrawal: { verb: "withdraw", status: "withdrawn" },
};

type DecisionName = keyof typeof DECISIONS;

function sendDecision({ id, review_hash }: Proposal, decision: DecisionName, reason: string): Promise<void> {
  const body = { approval: { review_hash, reason: reason || null }, rejection: { reason }, withdrawal: {} }[decision];
  return decide(id, DECISIONS[decision].verb, body);
}

interface DecisionProps {
  review: ShownReview;
  /** Something else was applied after the last approval. */
  coversMore: boolean;
  /** Why it cannot be approved yet: some of what that would accept has not been shown, or read. */
  obstacle: ComponentChildren;
  refresh: () => unknown;
}

export function DecisionForm({ review: { proposal, report }, coversMore, obstacle, refresh }: DecisionProps) {
  const { id, author, headline } = proposal;
  const isReviewer = useIsReviewer();
  const isAuthor = useVisitor().caller?.name === author;
  const box = useRef<HTMLTextAreaElement>(null);
  const [triedRejecting, setTriedRejecting] = useState(false);
  const { text, sentWith, isRefused } = reasonFor(id);
  const { mutate, isPending, isSuccess, error, variables } = useActionWithReason(id, (decision: DecisionName, reason) =>
    // Even after a failure: an answer can be lost after the store has the decision.
    sendDecision(proposal, decision, reason).finally(() => void refresh()),
  );
  const failure = problemIn(error)?.code === "stale_review" ? null : error;

  function send(decision: DecisionName) {
    setTriedRejecting(decision === "rejection");
    if (decision === "rejection" && text.trim() === "") box.current?.focus();
    else if (!isPending && !isSuccess) mutate(decision);
  }

  return (
    <section id="decision" class="decision" tabIndex={-1} aria-labelledby="decision-title">
      <h2 id="decision-title">{isReviewer ? "Your decision" : "It waits for a reviewer"}</h2>
      {isReviewer ? (
        <>
          <p>
            {withoutOperations(headline)}{" "}
            {coversMore && <strong>Approving also covers what was applied since the last approval.</strong>}
          </p>
          <ReportPart report={report} part="on-approval" />
          <ReasonField
            of={id}
            box={box}
            isMissing={triedRejecting && text.trim() === "" && !isSuccess}
            help="A rejection needs one, which the author reads. An approval's is signed into the receipt."
          />
          {obstacle && (
            <p class="notice warn" role="status">
              {obstacle}
            </p>
          )}
        </>
      ) : (
        <p>Your token is not a reviewer's, so it cannot approve or reject.</p>
      )}
      <div class="actions">
        {isReviewer && (
          <>
            <Button class="primary good" disabled={Boolean(obstacle)} onClick={() => send("approval")}>
              Approve
            </Button>
            <Button class="danger" onClick={() => send("rejection")}>
              Reject
            </Button>
          </>
        )}
        {isAuthor && <Button onClick={() => send("withdrawal")}>Withdraw</Button>}
      </div>
      {isPending && <Waiting label="Sending…" />}
      {isSuccess && <Waiting label="The service has recorded it. Refreshing…" />}
      {isRefused && !failure && <p class="mistake">Your {sentWith} did not count.</p>}
      {failure && variables && <FailureNotice doing={`${DECISIONS[variables].verb} it`} error={failure} />}
    </section>
  );
}

/** Whether the proposal ended by the very decision that was sent from here, whatever became of its answer. */
function isDecidedBy(
  { status, decision }: Proposal,
  name: string | undefined,
  { text, sentWith, isRefused }: TypedReason,
) {
  const isSame = DECISIONS[sentWith as DecisionName]?.status === status && decision?.by === name;
  // A refusal may answer a second try. Or the same person decided in another tab, with other words.
  return isSame && (!isRefused || status === "withdrawn" || (decision?.reason ?? "") === text.trim());
}

function endingText({ status, decision }: Proposal): string {
  if (!decision) return `It no longer waits. Its status is: ${STATUS_WORDS[status]}.`;
  return `${decision.by} ${status === "applied" ? "approved" : status === "rejected" ? "rejected" : "withdrew"} it.`;
}

interface OutcomeProps {
  review: ShownReview;
  queue: Queue;
  /** It was pending when this screen was opened. */
  wasPending: boolean;
}

/** In the form's place, once the proposal has ended. It leads on, unless the reader has something to see first. */
export function Outcome({ review: { proposal, report }, queue, wasPending }: OutcomeProps) {
  const { id, workflow, status, revision } = proposal;
  const typed = reasonFor(id);
  const hasCounted = isDecidedBy(proposal, useVisitor().caller?.name, typed);
  const isUnsent = !hasCounted && (typed.sentWith !== undefined || typed.text.trim() !== "");
  const section = useRef<HTMLElement>(null);
  const isKnown = queue.waiting !== undefined;
  useLayoutEffect(() => {
    if (hasCounted) forgetReason(id);
  }, [hasCounted, id]);
  useLayoutEffect(() => {
    const onward = isKnown && !isUnsent && section.current?.querySelector<HTMLElement>(".primary");
    (onward || section.current)?.focus();
  }, [isKnown, isUnsent]);
  if (!wasPending && !isUnsent) return null;

  return (
    <section id="outcome" class="decision" ref={section} tabIndex={-1} aria-labelledby="outcome-title">
      <h2 id="outcome-title">{endingText(proposal)}</h2>
      {isUnsent && (
        <div class="notice bad" role="alert">
          <div>
            <strong>
              Your {typed.sentWith ?? "decision"} {typed.sentWith ? "did not count" : "was not sent"}.
            </strong>
            {typed.text.trim() !== "" && (
              <>
                {" "}
                You wrote:
                <Quotation>{typed.text}</Quotation>
              </>
            )}
            <div class="actions">
              {revision !== null && revision > 1 && (
                <a class="button" href={hrefTo(["workflows", workflow, "rollback"], { to: revision - 1 })}>
                  Roll it back
                </a>
              )}
              <Button onClick={() => forgetReason(id)}>Dismiss</Button>
            </div>
          </div>
        </div>
      )}
      {status === "applied" && <ReportPart report={report} part="on-approval" />}
      <div class="actions">
        {isKnown && queue.next ? (
          <a class="button primary" href={queue.next}>
            Next proposal
          </a>
        ) : (
          <a class={isKnown ? "button primary" : "button"} href={queue.inbox} onClick={returning}>
            Back to the inbox
          </a>
        )}
        <span class="soft" role="status">
          {isKnown && (queue.waiting === 0 ? "No other is waiting." : `${queue.waiting} more waiting.`)}
        </span>
      </div>
    </section>
  );
}
