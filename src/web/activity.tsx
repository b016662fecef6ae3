import { withoutOperations } from "../report/render/phrases.js";
import { EVENT_TYPES, type EventType } from "../schema/orders.js";
import type { AuditEvent } from "../schema/proposals.js";
import { type Address, hrefTo, queryText } from "./address.js";
import { DownloadButton } from "./parts/files.js";
import { ChoiceFilter, Filters, TypedFilter, useWorkflowNames, WorkflowFilter, WorkflowName } from "./parts/filters.js";
import { Empty, Heading, PagedList, Quotation, When } from "./parts/layout.js";
import { askForFile, useList } from "./service/api.js";

const EVENT_WORDS: Record<EventType, [words: string, tone: string]> = {
  "proposal.held": ["Held", "warn"],
  "proposal.rejected": ["Rejected", "bad"],
  "proposal.withdrawn": ["Withdrawn", "plain"],
  "revision.applied": ["Applied", "good"],
  "workflow.frozen": ["Frozen", "warn"],
  "workflow.retired": ["Retired", "bad"],
  "workflow.active": ["Made active", "good"],
  "token.added": ["Token added", "plain"],
  "token.rotated": ["Token rotated", "plain"],
  "token.revoked": ["Token revoked", "plain"],
  "rules.changed": ["Rules changed", "plain"],
  "key.changed": ["Key changed", "plain"],
};

function EventRow({ event, name }: { event: AuditEvent; name: string | null | undefined }) {
  const { type, at, actor, workflow, proposal, revision, summary, approved_by, reason } = event;
  const [words, tone] = EVENT_WORDS[type];
  const text = withoutOperations(summary);
  const target = proposal ? ["proposals", proposal] : workflow !== null && ["workflows", workflow];
  const details = [
    revision !== null && `revision ${revision}`,
    actor && `${type === "revision.applied" || type === "proposal.held" ? "proposed by" : "by"} ${actor}`,
    approved_by && `approved by ${approved_by}`,
  ];
  return (
    <li>
      {target ? (
        <a class="title" href={hrefTo(target)}>
          {text}
        </a>
      ) : (
        text
      )}
      <p class="soft">
        <span class={`badge ${tone}`}>{words}</span> {workflow !== null && <WorkflowName id={workflow} name={name} />}
        {details.map((detail) => detail && ` · ${detail}`)}
        {workflow !== null && " · "}
        <When at={at} />
      </p>
      {reason && <Quotation>{reason}</Quotation>}
    </li>
  );
}

/** A time of a day where the reader is. What is no day is passed on, for the service to refuse. */
function momentOn(day: string | undefined, time: string): string | undefined {
  const moment = new Date(`${day}T${time}`);
  return day && !Number.isNaN(moment.getTime()) ? moment.toISOString() : day;
}

export function Activity({ query: { workflow, actor, type, from, to } }: Pick<Address, "query">) {
  const filter = { workflow, actor, type, since: momentOn(from, "00:00"), until: momentOn(to, "23:59:59.999") };
  const list = useList<AuditEvent>("v1/events", filter);
  const events = list.data?.items ?? [];
  const names = useWorkflowNames();
  return (
    <>
      <div class="heading">
        <Heading>Activity</Heading>
        <div class="actions">
          <DownloadButton
            name="events.csv"
            load={() => askForFile(`v1/events${queryText({ ...filter, format: "csv" })}`, "csv")}
            what="CSV"
          />
        </div>
      </div>
      <Filters>
        <WorkflowFilter listed={events.flatMap((each) => (each.workflow === null ? [] : [[each.workflow, null]]))} />
        <ChoiceFilter name="type" label="Event" choices={EVENT_TYPES.map((each) => [each, EVENT_WORDS[each][0]])} />
        <TypedFilter name="actor" label="By" suggestions={events.flatMap((each) => each.actor ?? [])} />
        <TypedFilter name="from" label="From" type="date" />
        <TypedFilter name="to" label="To" type="date" />
      </Filters>
      <PagedList list={list} doing="load the events" empty={<Empty>No event matches.</Empty>}>
        {(event) => <EventRow key={event.id} event={event} name={names.get(event.workflow ?? "")} />}
      </PagedList>
    </>
  );
}
