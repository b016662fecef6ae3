import type { Proposal } from "../../schema/proposals.js";
import { show } from "../../support/words.js";
import { hrefTo } from "../address.js";
import { When } from "../parts/layout.js";
import { useIsReviewer } from "../service/session.js";

function askedFor({ change, base_revision }: Proposal): string {
  if (!change) return "a change to";
  if (change.revision !== undefined) return `a rollback to revision ${change.revision} of`;
  if (change.patch) return "a patch to";
  return base_revision === null ? "a new workflow," : "a new bundle for";
}

export function Byline({ proposal, exists }: { proposal: Proposal; exists: boolean }) {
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
        <button type="button" class="primary" onClick={() => document.getElementById("decision")?.focus()}>
          Decide ↓
        </button>
      )}
      {revision !== null && (
        <a class="button" href={hrefTo(["workflows", workflow], { revision })}>
          See revision {revision}
        </a>
      )}
    </div>
  );
}
