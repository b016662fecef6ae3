import type { StoredWorkflow } from "../../schema/proposals.js";
import { goTo, hrefTo, queryText } from "../address.js";
import { Empty, Loaded, submitting } from "../parts/layout.js";
import { ReportView, reportIn } from "../parts/report.js";
import { ask, bodyOf, revisionText, useFixed, useIsReviewer } from "../service/api.js";
import { ProposeForm } from "./add.js";

interface CompareProps {
  workflow: StoredWorkflow;
  from?: number;
  to?: number;
}

export function Compare({ workflow: { id, revision }, to = revision, from = Math.max(to - 1, 1) }: CompareProps) {
  if (revision === 1) return <Empty>There is only one revision. Come back when a change to it has been applied.</Empty>;
  const compare = (fields: FormData) =>
    goTo(hrefTo(["workflows", id, "compare"], { from: String(fields.get("from")), to: String(fields.get("to")) }));
  return (
    <>
      <form key={`${from} ${to}`} class="row filter" onSubmit={submitting(compare)}>
        <label class="row">
          From revision <input name="from" type="number" min={1} max={revision} required defaultValue={from} />
        </label>
        <label class="row">
          to <input name="to" type="number" min={1} max={revision} required defaultValue={to} />
        </label>
        <button type="submit">Compare</button>
      </form>
      <Difference id={id} from={from} to={to} />
    </>
  );
}

async function loadDifference(id: string, from: number, to: number, signal: AbortSignal) {
  const bundleAt = (revision: number) => revisionText(id, "bundle", revision, signal);
  const [before, after] = await Promise.all([bundleAt(from), bundleAt(to)]);
  const body = bodyOf({ before, after });
  return reportIn(
    (await ask<{ page: string }>(`page/difference${queryText({ workflow: id, from, to })}`, { body, signal })).page,
  );
}

interface DifferenceProps {
  id: string;
  from: number;
  to: number;
  /** Of its first heading. */
  level?: number;
}

export function Difference({ id, from, to, level = 2 }: DifferenceProps) {
  const difference = useFixed(["difference", id, from, to], (signal) => loadDifference(id, from, to, signal));
  return (
    <Loaded query={difference} doing="compare the revisions">
      {(report) => <ReportView report={report} level={level} />}
    </Loaded>
  );
}

export function Rollback({ workflow: { id, revision }, to }: { workflow: StoredWorkflow; to: number }) {
  const isReviewer = useIsReviewer();
  if (to >= revision) {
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
        This proposes its bundle as revision {revision + 1}, so the history keeps every step.{" "}
        {isReviewer ? "You approve it on the next screen." : "If it is harmless, it is applied at once."} Below is what
        it would change.
      </p>
      <ProposeForm
        key={to}
        action="Propose the rollback"
        workflow={id}
        change={{ revision: String(to) }}
        baseRevision={revision}
      />
      <Difference id={id} from={revision} to={to} />
    </>
  );
}
