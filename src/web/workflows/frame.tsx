import type { ComponentChildren } from "preact";
import type { StoredWorkflow } from "../../schema/proposals.js";
import { showWhole } from "../../support/words.js";
import { hrefTo } from "../address.js";
import { Heading, Tabs } from "../parts/layout.js";
import { Loaded } from "../parts/loading.js";
import { useWorkflow } from "../service/queries.js";

interface FrameProps {
  id: string;
  part: string | undefined;
  children: (workflow: StoredWorkflow) => ComponentChildren;
}

function tabsOf({ id, pending }: StoredWorkflow, part: string | undefined) {
  const waiting = pending > 0 ? ` (${pending})` : "";
  return [
    { title: "Steps", href: hrefTo(["workflows", id]), isCurrent: part === undefined },
    {
      title: "History",
      href: hrefTo(["workflows", id, "history"]),
      isCurrent: part === "history" || part === "rollback",
    },
    { title: "Compare", href: hrefTo(["workflows", id, "compare"]), isCurrent: part === "compare" },
    { title: `Proposals${waiting}`, href: hrefTo(["proposals"], { workflow: id }), isCurrent: false },
  ];
}

/** What every screen of one workflow has at its top. */
export function WorkflowFrame({ id, part, children }: FrameProps) {
  const workflow = useWorkflow(id);
  const { revision, approved_revision: approved } = workflow.data ?? {};
  return (
    <>
      <div class="heading">
        <Heading title={part ? `${showWhole(id)}: ${part}` : undefined}>{showWhole(id)}</Heading>
        {revision && (
          <span class="soft">
            Revision {revision} is current. A person{" "}
            {approved === revision ? "approved it" : `last approved revision ${approved}`}.
          </span>
        )}
      </div>
      <Loaded query={workflow} doing="load the workflow">
        {(loaded) => (
          <>
            <Tabs label="Workflow" tabs={tabsOf(loaded, part)} />
            {children(loaded)}
          </>
        )}
      </Loaded>
    </>
  );
}
