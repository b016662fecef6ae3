import { useQuery } from "@tanstack/preact-query";
import type { StoredWorkflow } from "../../schema/proposals.js";
import { goTo, hrefTo } from "../address.js";
import { Empty, submitting } from "../parts/layout.js";
import { Loaded } from "../parts/loading.js";
import { ReportView, reportIn } from "../parts/report.js";
import { FIXED } from "../service/queries.js";
import { ask } from "../service/request.js";
import { bodyOf, revisionText } from "../service/routes.js";

async function loadDifference(id: string, from: number, to: number, signal: AbortSignal) {
  const [before, after] = await Promise.all([
    revisionText(id, "bundle", from, signal),
    revisionText(id, "bundle", to, signal),
  ]);
  const body = bodyOf({ before, after });
  return reportIn((await ask<{ page: string }>(`page/difference?since=${from}`, { body, signal })).page);
}

export function Difference({ id, from, to }: { id: string; from: number; to: number }) {
  const difference = useQuery({
    queryKey: ["difference", id, from, to],
    queryFn: ({ signal }) => loadDifference(id, from, to, signal),
    ...FIXED,
  });
  return (
    <Loaded query={difference} doing="compare the revisions">
      {(report) => <ReportView report={report} level={2} />}
    </Loaded>
  );
}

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
