import { useQuery } from "@tanstack/preact-query";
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
  return reportIn((await ask<{ page: string }>(`page/difference?from=${from}&to=${to}`, { body, signal })).page);
}

interface DifferenceProps {
  id: string;
  from: number;
  to: number;
  /** Of its first heading. */
  level?: number;
}

export function Difference({ id, from, to, level = 2 }: DifferenceProps) {
  const difference = useQuery({
    queryKey: ["difference", id, from, to],
    queryFn: ({ signal }) => loadDifference(id, from, to, signal),
    ...FIXED,
  });
  return (
    <Loaded query={difference} doing="compare the revisions">
      {(report) => <ReportView report={report} level={level} />}
    </Loaded>
  );
}
