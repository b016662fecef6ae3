import type { StoredWorkflow } from "../../schema/proposals.js";
import { goTo, hrefTo, queryText } from "../address.js";
import { Empty, Loaded, submitting } from "../parts/layout.js";
import { ReportView, reportIn } from "../parts/report.js";
import { ask, bodyOf, problemIn, revisionText, useFixed } from "../service/api.js";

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

export const useDifference = (id: string, from: number, to: number) =>
  useFixed(["difference", id, from, to], (signal) => loadDifference(id, from, to, signal));

/** Two revisions may not fit in one request. Nothing waits for such a comparison, since no new try would help. */
export const isSettled = ({ data, error }: ReturnType<typeof useDifference>): boolean =>
  data !== undefined || problemIn(error)?.code === "too_large";

export const Difference = ({ id, from, to }: { id: string; from: number; to: number }) => (
  <Loaded query={useDifference(id, from, to)} doing="compare the revisions">
    {(report) => <ReportView report={report} level={2} />}
  </Loaded>
);
