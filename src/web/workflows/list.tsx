import type { WorkflowState } from "../../schema/orders.js";
import type { WorkflowItem } from "../../schema/proposals.js";
import { type Address, hrefTo } from "../address.js";
import { ChoiceFilter, Filters, WorkflowName } from "../parts/filters.js";
import { Empty, Heading, PagedList, When } from "../parts/layout.js";
import { useList, useMayPropose } from "../service/api.js";

export const StateBadge = ({ state }: { state: WorkflowState }) =>
  state === "active" ? null : <span class={state === "frozen" ? "badge warn" : "badge bad"}>{state}</span>;

export function Workflows({ query: { state } }: Pick<Address, "query">) {
  const list = useList<WorkflowItem>("v1/workflows", { state });
  const mayAdd = useMayPropose();
  const noneYet = (
    <Empty>
      <strong>There is no workflow yet.</strong> {mayAdd && <a href={hrefTo(["add"])}>Add one from its file.</a>} Once a
      reviewer approves one, agents can propose changes to it.
    </Empty>
  );
  return (
    <>
      <div class="heading">
        <Heading>Workflows</Heading>
        {mayAdd && (
          <a class="button primary" href={hrefTo(["add"])}>
            Add a workflow
          </a>
        )}
      </div>
      <Filters>
        <ChoiceFilter
          name="state"
          label="State"
          unset="Not retired"
          choices={[
            ["active", "Active"],
            ["frozen", "Frozen"],
            ["retired", "Retired"],
          ]}
        />
      </Filters>
      <PagedList
        list={list}
        doing="load the workflows"
        empty={state ? <Empty>No workflow is in that state.</Empty> : noneYet}
      >
        {(workflow) => (
          <li key={workflow.id} class="link">
            <div>
              <a class="title" href={hrefTo(["workflows", workflow.id])}>
                <WorkflowName {...workflow} />
              </a>
              <p class="soft">
                Revision {workflow.revision}, <When at={workflow.updated_at} /> <StateBadge state={workflow.state} />{" "}
                {workflow.pending > 0 && <span class="badge warn">{workflow.pending} waiting</span>}
              </p>
            </div>
          </li>
        )}
      </PagedList>
    </>
  );
}
