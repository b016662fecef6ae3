import type { WorkflowList } from "../../schema/proposals.js";
import { showWhole } from "../../support/words.js";
import { hrefTo } from "../address.js";
import { Empty, Heading, When } from "../parts/layout.js";
import { PagedList } from "../parts/loading.js";
import { useList } from "../service/queries.js";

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
