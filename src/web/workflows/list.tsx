import type { ComponentChildren } from "preact";
import type { StoredWorkflow, WorkflowList } from "../../schema/proposals.js";
import { showWhole } from "../../util/text.js";
import { hrefTo } from "../address.js";
import { Empty, Heading, Loaded, PagedList, Tabs, When } from "../parts/layout.js";
import { useList, useWorkflow } from "../service/api.js";

const NONE_YET = (
  <Empty>
    <strong>There is no workflow yet.</strong> <a href={hrefTo(["add"])}>Add one from its bundle file</a>. Once a
    reviewer approves it, agents can propose changes to it.
  </Empty>
);

export function Workflows() {
  const list = useList<WorkflowList["items"][number]>("v1/workflows");
  return (
    <>
      <div class="heading">
        <Heading>Workflows</Heading>
        <a class="button primary" href={hrefTo(["add"])}>
          Add a workflow
        </a>
      </div>
      <PagedList list={list} doing="load the workflows" empty={NONE_YET}>
        {({ id, revision, updated_at, pending }) => (
          <li key={id} class="link">
            <a class="title" href={hrefTo(["workflows", id])}>
              {showWhole(id)}
            </a>
            <p class="soft">
              Revision {revision}, <When at={updated_at} />{" "}
              {pending > 0 && <span class="badge warn">{pending} waiting</span>}
            </p>
          </li>
        )}
      </PagedList>
    </>
  );
}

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
