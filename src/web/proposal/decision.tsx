import { useMutation } from "@tanstack/preact-query";
import { useRef, useState } from "preact/hooks";
import type { Proposal } from "../../schema/proposals.js";
import { Button, FailureNotice, Waiting } from "../parts/layout.js";
import { ask, notOurAnswer, problemIn, proposalRoute, useIsReviewer, useVisitor } from "../service/api.js";
import { keptInTab } from "../service/storage.js";

type Verb = "approve" | "reject" | "withdraw";

/** By proposal. A reason outlives a reload, a look at the history and a new sign-in. */
const { kept: typedReasons } = keptInTab<Record<string, string>>("reasons", {});

async function sendDecision({ id, verb, body }: { id: string; verb: Verb; body: object }): Promise<void> {
  const answer = await ask<Proposal>(proposalRoute(id, `/${verb}`), { body: JSON.stringify(body) });
  if (answer.id !== id) throw notOurAnswer();
}

interface DecisionProps {
  proposal: Proposal;
  /** Something else was applied after the last approval. */
  coversMore: boolean;
  nextStep?: string;
  /** The review has moved, and the reviewer has not yet read how. */
  isStale: boolean;
  /** It was decided, or may have been: an answer can be lost after the store has it. */
  onSettled: (isDecided: boolean) => Promise<unknown>;
}

export function DecisionForm({ proposal, coversMore, nextStep, isStale, onSettled }: DecisionProps) {
  const { id, review_hash, author } = proposal;
  const isReviewer = useIsReviewer();
  const isAuthor = useVisitor().caller?.name === author;
  const box = useRef<HTMLTextAreaElement>(null);
  const [needsReason, setNeedsReason] = useState(false);
  const reason = typedReasons.value[id] ?? "";
  const bodies = { approve: { review_hash, reason: reason.trim() || null }, reject: { reason }, withdraw: {} };
  const { mutate, isPending, isSuccess, error, variables } = useMutation({
    mutationFn: sendDecision,
    onSuccess: () => onSettled(true),
    onError: () => void onSettled(false),
  });
  const send = (verb: Verb) => {
    const lacksReason = verb === "reject" && reason.trim() === "";
    setNeedsReason(lacksReason);
    if (lacksReason) box.current?.focus();
    else if (!isPending) mutate({ id, verb, body: bodies[verb] });
  };

  return (
    <section id="decision" class="decision" tabIndex={-1} aria-labelledby="decision-title">
      <h2 id="decision-title">{isReviewer ? "Your decision" : "It waits for a reviewer"}</h2>
      {isReviewer ? (
        <>
          <p>
            {proposal.headline}{" "}
            {coversMore && <strong>Approving also covers what was applied since the last approval.</strong>}
          </p>
          {nextStep && <p>{nextStep}</p>}
          <label for="reason">Reason</label>
          <textarea
            id="reason"
            ref={box}
            rows={3}
            value={reason}
            aria-invalid={needsReason}
            aria-describedby="reason-help"
            onInput={({ currentTarget }) => {
              typedReasons.value = { ...typedReasons.value, [id]: currentTarget.value };
              setNeedsReason(false);
            }}
          />
          <p id="reason-help" class={needsReason ? "mistake" : "soft"}>
            A rejection needs one, which the author reads. An approval's is signed into the receipt.
          </p>
        </>
      ) : (
        <p>Your token is not a reviewer's, so it cannot approve or reject.</p>
      )}
      {isStale && isReviewer && (
        <p class="notice warn" role="status">
          The proposal has moved. Read how, before you approve it.{" "}
          <Button onClick={() => document.getElementById("moved")?.focus()}>See what moved</Button>
        </p>
      )}
      <div class="actions">
        {isReviewer && (
          <>
            <Button class="primary good" disabled={isStale} onClick={() => send("approve")}>
              Approve
            </Button>
            <Button class="danger" onClick={() => send("reject")}>
              Reject
            </Button>
          </>
        )}
        {isAuthor && <Button onClick={() => send("withdraw")}>Withdraw</Button>}
      </div>
      {isPending && <Waiting label="Sending…" />}
      {isSuccess && (
        <p class="notice good" role="status">
          The service has recorded it, but this page could not be refreshed yet.
        </p>
      )}
      {error && problemIn(error)?.code !== "stale_review" && (
        <FailureNotice doing={`${variables?.verb} it`} error={error} />
      )}
    </section>
  );
}
