import { ReportView } from "../parts/report.js";
import { Difference } from "../workflows/difference.js";
import type { ShownReview } from "./load.js";
import { RevisionsBetween } from "./revisions.js";

/** What else was applied after the last approval. Approving a proposal approves all of that too. */
export function SinceApproval({ proposal, report, sinceApproved }: ShownReview) {
  const { workflow, approved_revision: approved, status } = proposal;
  const current = report.revision;
  if (approved === null || current === null) return null;
  return (
    <section class="since">
      <h2>Since the last approval</h2>
      {current === approved ? (
        <p>Nothing else was applied after a person approved revision {approved}.</p>
      ) : (
        <>
          <p>
            A person approved revision {approved}, and these came after it.{" "}
            {status === "pending" && <strong>Approving this proposal approves them too.</strong>}
          </p>
          <RevisionsBetween workflow={workflow} after={approved} upTo={current} />
          <Difference id={workflow} from={approved} to={current} level={3} />
        </>
      )}
      {sinceApproved && (
        <details>
          <summary>Those and this proposal, as one change</summary>
          <ReportView report={sinceApproved} level={3} />
        </details>
      )}
    </section>
  );
}
