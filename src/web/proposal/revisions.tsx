import { useQuery } from "@tanstack/preact-query";
import type { RevisionItem } from "../../schema/proposals.js";
import { hrefTo, queryText } from "../address.js";
import { Loaded } from "../parts/loading.js";
import { RevisionRow } from "../parts/revision.js";
import { FIXED } from "../service/queries.js";
import { ask } from "../service/request.js";
import { workflowRoute } from "../service/routes.js";

const MOST_LISTED = 10;

/** The revisions after one, up to another. */
export function RevisionsBetween({ workflow, after, upTo }: { workflow: string; after: number; upTo: number }) {
  // A history's cursor is the number below which its page starts.
  const query = queryText({ cursor: upTo + 1, limit: Math.min(upTo - after, MOST_LISTED) });
  const route = workflowRoute(workflow, `/revisions${query}`);
  const page = useQuery({
    queryKey: [route],
    queryFn: ({ signal }) => ask<{ items: RevisionItem[] }>(route, { signal }),
    ...FIXED,
  });
  return (
    <Loaded query={page} doing="load the revisions">
      {({ items }) => (
        <>
          <ul class="list">
            {items.map((item) => (
              <RevisionRow key={item.revision} workflow={workflow} item={item} />
            ))}
          </ul>
          {upTo - after > items.length && (
            <p>
              And {upTo - after - items.length} before those, in{" "}
              <a href={hrefTo(["workflows", workflow, "history"])}>the history</a>.
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}
