// Every way to propose from the app. Each shows what its change would do, and is sent against the very revision that
// it showed. So one that lands meanwhile makes a conflict, and is never undone unseen.

import { useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useId, useMemo, useState } from "preact/hooks";
import type { StoredWorkflow } from "../../schema/proposals.js";
import { plural } from "../../util/text.js";
import { goTo, hrefTo, numberIn } from "../address.js";
import { Button, Empty, FailureNotice, Loaded, submitting, Waiting } from "../parts/layout.js";
import { ReasonField, reasonFor, useActionWithReason } from "../parts/reason.js";
import { ReportPart, ReportView, reportIn } from "../parts/report.js";
import {
  askForText,
  bodyOf,
  type ChangeText,
  type NewProposal,
  propose,
  useIsReviewer,
  workflowRoute,
} from "../service/api.js";
import { Difference, isSettled, useDifference } from "./compare.js";
import { RevisionsBetween, revisionInName } from "./history.js";

/** `crypto.randomUUID` is missing on a page that is served without TLS. */
const newRequestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

interface ProposeProps extends Omit<NewProposal, "note" | "requestId"> {
  action: string;
  isReady?: boolean;
}

/** Sending it again, after an answer was lost, makes no second proposal. Its change and its base must not vary. */
export function ProposeForm({ action, isReady = true, ...proposal }: ProposeProps) {
  const key = `note for ${proposal.workflow}`;
  const requestId = useMemo(newRequestId, [reasonFor(key).text.trim()]);
  const { mutate, isPending, error } = useActionWithReason(key, (_action, note) =>
    propose({ ...proposal, note, requestId }),
  );
  const send = () => isReady && mutate("proposal", { onSuccess: ({ id }) => goTo(hrefTo(["proposals", id])) });
  return (
    <form class="decision" onSubmit={submitting(send)}>
      <ReasonField of={key} label="A note for the record (optional)" />
      <div class="actions">
        <button type="submit" class="primary" disabled={!isReady}>
          {action}
        </button>
      </div>
      {isPending && <Waiting label="Proposing…" retry={send} />}
      {error && <FailureNotice doing="propose it" error={error} retry={send} />}
    </form>
  );
}

export function Rollback({ workflow: { id, revision: latest }, to }: { workflow: StoredWorkflow; to: number }) {
  const [base, setBase] = useState(latest);
  const isReviewer = useIsReviewer();
  const isShown = isSettled(useDifference(id, base, to));
  if (to >= base) {
    return (
      <Empty>
        Revision {to} is not an earlier one. Choose one in{" "}
        <a href={hrefTo(["workflows", id, "history"])}>the history</a>.
      </Empty>
    );
  }
  return (
    <>
      <h2>Roll back to revision {to}</h2>
      <p>
        This proposes it again as revision {base + 1}, so the history keeps every step.{" "}
        {isReviewer ? "You approve it on the next screen." : "If it is harmless, it is applied at once."} Below is what
        it would change.
      </p>
      {latest > base && (
        <p class="notice warn" role="status">
          The workflow has moved on to revision {latest} since you opened this.{" "}
          <Button onClick={() => setBase(latest)}>See what a rollback would change now</Button>
        </p>
      )}
      <ProposeForm
        key={base}
        action="Propose the rollback"
        workflow={id}
        change={{ revision: String(to) }}
        baseRevision={base}
        isReady={isShown}
      />
      <Difference id={id} from={base} to={to} />
    </>
  );
}

interface PreviewProps {
  workflow: string;
  change: ChangeText;
  /** Of the file that holds it, if one does. */
  fileName?: string;
}

/** A patch or a file for a workflow that exists: its dry run, and the way to propose it. */
export function Preview({ workflow, change, fileName = "" }: PreviewProps) {
  const dryRun = useQuery({
    queryKey: ["dry run", useId()],
    queryFn: async ({ signal }) =>
      reportIn(
        await askForText(workflowRoute(workflow, "/validate?format=html"), "html", { body: bodyOf(change), signal }),
      ),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  const [origin, setOrigin] = useState(String(revisionInName(fileName, workflow) ?? ""));
  const [undoneFrom, setUndoneFrom] = useState<number>();
  return (
    <Loaded query={dryRun} doing="tell what it would change">
      {(report) => {
        const current = report.revision ?? 1;
        const mayBeBehind = "bundle" in change && current > 1;
        const start = mayBeBehind ? numberIn(origin) : current;
        const isReady = start === current || (start !== undefined && start === undoneFrom);
        return (
          <>
            {mayBeBehind && <OriginField current={current} origin={origin} onOrigin={setOrigin} />}
            {start !== undefined && start < current && (
              <NewerWork workflow={workflow} after={start} upTo={current}>
                <label class="row tick">
                  <input
                    type="checkbox"
                    checked={isReady}
                    onChange={({ currentTarget }) => setUndoneFrom(currentTarget.checked ? start : undefined)}
                  />
                  Replace revision {current} all the same
                </label>
              </NewerWork>
            )}
            <ReportView report={report} level={2} />
            {!isReady && <p class="notice warn">To propose it, first answer the question at the top.</p>}
            <ProposeForm
              action="Propose the change"
              workflow={workflow}
              change={change}
              baseRevision={current}
              isReady={isReady}
            />
          </>
        );
      }}
    </Loaded>
  );
}

interface OriginProps {
  current: number;
  origin: string;
  onOrigin: (origin: string) => void;
}

/** A file does not say what it was made from, and taking it for the current revision could undo newer work. */
const OriginField = ({ current, origin, onOrigin }: OriginProps) => (
  <p class="row">
    <label for="origin">Which revision did this file start from?</label>
    <input
      id="origin"
      type="number"
      min={1}
      max={current}
      value={origin}
      onInput={({ currentTarget }) => onOrigin(currentTarget.value)}
    />
    <span class="soft">The current one is {current}.</span>
  </p>
);

interface NewerProps {
  workflow: string;
  after: number;
  upTo: number;
  children: ComponentChildren;
}

const NewerWork = ({ workflow, after, upTo, children }: NewerProps) => (
  <section class="notice warn moved">
    <h2>{plural(upTo - after, "revision")} came after your file. All of this is lost, unless your file has it too</h2>
    <RevisionsBetween workflow={workflow} after={after} upTo={upTo} />
    <Loaded query={useDifference(workflow, after, upTo)} doing="show what would be lost">
      {(report) => <ReportPart report={report} part="diffs" />}
    </Loaded>
    {children}
  </section>
);
