import type { ComponentChildren } from "preact";
import { STATUS_TONES, STATUS_WORDS, withoutOperations } from "../../report/render/phrases.js";
import { PROPOSAL_STATUSES } from "../../schema/orders.js";
import type { ProposalItem } from "../../schema/proposals.js";
import { plural } from "../../util/text.js";
import { type Address, hrefTo } from "../address.js";
import { ChoiceFilter, Filters, TypedFilter, WorkflowFilter, WorkflowName } from "../parts/filters.js";
import { Empty, Heading, PagedList, Tabs, useKeys, When } from "../parts/layout.js";
import { useIsReviewer, useList, useMayPropose } from "../service/api.js";
import { BulkRejection, Tick } from "./bulk.js";
import { type QueueFilter, queueIn } from "./queue.js";

function Row({
  proposal,
  filter,
  children,
}: {
  proposal: ProposalItem;
  filter: QueueFilter;
  children?: ComponentChildren;
}) {
  const { id, workflow, workflow_name, status, headline, author, created_at, base_revision, revision, seen_before } =
    proposal;
  return (
    <li class="link">
      {children}
      <div>
        <a class="title" href={hrefTo(["proposals", id], filter)}>
          {withoutOperations(headline)}
        </a>
        <p class="soft">
          <span class={`badge ${STATUS_TONES[status]}`}>{STATUS_WORDS[status]}</span>{" "}
          {seen_before && <span class="badge bad">turned down before</span>}{" "}
          <WorkflowName id={workflow} name={workflow_name} />
          {revision === null ? base_revision === null && ", a new workflow" : `, revision ${revision}`} · proposed by{" "}
          {author}, <When at={created_at} />
        </p>
      </div>
    </li>
  );
}

const rows = () => [...document.querySelectorAll<HTMLElement>(".list > .link")];

function moveFocus(by: 1 | -1): void {
  const here = rows().findIndex((row) => row.contains(document.activeElement));
  rows()[here < 0 ? 0 : here + by]?.querySelector("a")?.focus();
}

const ROW_KEYS = {
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  x: () => document.activeElement?.closest(".link")?.querySelector("input")?.click(),
};

function Controls({ isAll, filter, items = [] }: { isAll: boolean; filter: QueueFilter; items?: ProposalItem[] }) {
  useKeys(ROW_KEYS);
  return (
    <>
      <Tabs
        label="Proposals"
        tabs={[
          { title: "Waiting", href: hrefTo([], filter), isCurrent: !isAll },
          { title: "All proposals", href: hrefTo(["proposals"], filter), isCurrent: isAll },
        ]}
      />
      <Filters>
        <WorkflowFilter listed={items.map(({ workflow, workflow_name }) => [workflow, workflow_name])} />
        <TypedFilter name="author" label="Author" suggestions={items.map(({ author }) => author)} />
        {isAll && (
          <ChoiceFilter
            name="status"
            label="Status"
            choices={PROPOSAL_STATUSES.map((each) => [each, STATUS_WORDS[each]])}
          />
        )}
      </Filters>
    </>
  );
}

const NO_MATCH = <Empty>No proposal matches these filters.</Empty>;

function NothingWaits() {
  return (
    <Empty>
      <strong>Nothing waits for a person.</strong> A proposal that is held appears here by itself. Meanwhile you can{" "}
      {useMayPropose() && (
        <>
          <a href={hrefTo(["add"])}>add a workflow</a> for agents to propose to, or{" "}
        </>
      )}
      <a href={hrefTo(["try"])}>try a change</a>.
    </Empty>
  );
}

export function Inbox({ query }: Pick<Address, "query">) {
  const filter = queueIn(query);
  const list = useList<ProposalItem>("v1/proposals", { status: "pending", ...filter });
  const { items = [], total = 0 } = list.data ?? {};
  const isReviewer = useIsReviewer();
  const isFiltered = Object.values(filter).some(Boolean);
  const waiting = (
    <PagedList list={list} doing="load the inbox" empty={isFiltered ? NO_MATCH : <NothingWaits />}>
      {(proposal) => (
        <Row key={proposal.id} proposal={proposal} filter={filter}>
          {isReviewer && <Tick proposal={proposal} filter={filter} />}
        </Row>
      )}
    </PagedList>
  );
  return (
    <>
      <div class="heading">
        <Heading title={total > 0 ? `(${total}) Inbox` : "Inbox"}>Inbox</Heading>
        <span class="soft" role="status">
          {total > 0 && `${total} waiting for a person${isFiltered ? ", with these filters" : ""}`}
        </span>
      </div>
      <Controls isAll={false} filter={filter} items={items} />
      {isReviewer ? (
        <BulkRejection filter={filter} items={items} total={total}>
          {waiting}
        </BulkRejection>
      ) : (
        waiting
      )}
    </>
  );
}

export function Proposals({ query }: Pick<Address, "query">) {
  const filter = queueIn(query);
  const list = useList<ProposalItem>("v1/proposals", { status: query.status, ...filter });
  const isFiltered = Object.values(query).some(Boolean);
  return (
    <>
      <div class="heading">
        <Heading>Proposals</Heading>
        <span class="soft">{list.data && plural(list.data.total ?? 0, "proposal")}</span>
      </div>
      <Controls isAll filter={filter} items={list.data?.items} />
      <PagedList
        list={list}
        doing="load the proposals"
        empty={isFiltered ? NO_MATCH : <Empty>Nothing has been proposed yet.</Empty>}
      >
        {(proposal) => <Row key={proposal.id} proposal={proposal} filter={filter} />}
      </PagedList>
    </>
  );
}
