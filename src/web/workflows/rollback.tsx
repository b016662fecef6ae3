import type { StoredWorkflow } from "../../schema/proposals.js";
import { hrefTo } from "../address.js";
import { Empty } from "../parts/layout.js";
import { useIsReviewer } from "../service/session.js";
import { Difference } from "./difference.js";
import { ProposeForm } from "./propose.js";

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
