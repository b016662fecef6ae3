import { STATUS_TONES, STATUS_WORDS } from "../report/render/phrases.js";
import { PROPOSAL_STATUSES } from "../schema/orders.js";
import type { ProposalItem } from "../schema/proposals.js";
import { show } from "../util/text.js";
import { goTo, hrefTo } from "./address.js";
import { Empty, Heading, PagedList, Tabs, When } from "./parts/layout.js";
import { useList } from "./service/api.js";

const row = ({ id, workflow, status, headline, author, created_at, base_revision, revision }: ProposalItem) => (
  <li key={id} class="link">
    <a class="title" href={hrefTo(["proposals", id])}>
      {headline}
    </a>
    <p class="soft">
      <span class={`badge ${STATUS_TONES[status]}`}>{STATUS_WORDS[status]}</span> <strong>{show(workflow)}</strong>
      {revision === null ? base_revision === null && ", a new workflow" : `, revision ${revision}`} · proposed by{" "}
      {author}, <When at={created_at} />
    </p>
  </li>
);

const InboxTabs = ({ isAll }: { isAll: boolean }) => (
  <Tabs
    label="Proposals"
    tabs={[
      { title: "Waiting", href: hrefTo([]), isCurrent: !isAll },
      { title: "All proposals", href: hrefTo(["proposals"]), isCurrent: isAll },
    ]}
  />
);

const NOTHING_WAITS = (
  <Empty>
    <strong>Nothing waits for a person.</strong> A proposal that is held appears here by itself. Meanwhile you can{" "}
    <a href={hrefTo(["add"])}>add a workflow</a> for agents to propose to, or <a href={hrefTo(["try"])}>try a change</a>
    .
  </Empty>
);

export function Inbox() {
  const list = useList<ProposalItem>("v1/proposals", { status: "pending" });
  const count = list.data?.length ? `${list.data.length}${list.hasNextPage ? "+" : ""}` : "";
  return (
    <>
      <div class="heading">
        <Heading title={count ? `(${count}) Inbox` : "Inbox"}>Inbox</Heading>
        <span class="soft" role="status">
          {count && `${count} waiting for a person`}
        </span>
      </div>
      <InboxTabs isAll={false} />
      <PagedList list={list} doing="load the inbox" empty={NOTHING_WAITS}>
        {row}
      </PagedList>
    </>
  );
}

export function Proposals({ status, workflow }: { status?: string; workflow?: string }) {
  const list = useList<ProposalItem>("v1/proposals", { status, workflow });
  const empty = (
    <Empty>
      {status || workflow ? (
        <>
          No proposal matches. <a href={hrefTo(["proposals"])}>Show them all</a>.
        </>
      ) : (
        <>
          Nothing has been proposed yet. Start by <a href={hrefTo(["add"])}>adding a workflow</a>.
        </>
      )}
    </Empty>
  );
  return (
    <>
      <div class="heading">
        <Heading>{workflow === undefined ? "Proposals" : `Proposals to ${show(workflow)}`}</Heading>
      </div>
      <InboxTabs isAll />
      <label class="row filter">
        Status
        <select
          value={status ?? ""}
          onChange={({ currentTarget }) => goTo(hrefTo(["proposals"], { status: currentTarget.value, workflow }))}
        >
          <option value="">Any</option>
          {PROPOSAL_STATUSES.map((each) => (
            <option key={each} value={each}>
              {STATUS_WORDS[each]}
            </option>
          ))}
        </select>
      </label>
      <PagedList list={list} doing="load the proposals" empty={empty}>
        {row}
      </PagedList>
    </>
  );
}
