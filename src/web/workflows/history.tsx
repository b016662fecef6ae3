import type { ComponentChildren } from "preact";
import { holderLines, withoutOperations } from "../../report/render/phrases.js";
import type { RevisionItem, StoredWorkflow } from "../../schema/proposals.js";
import { show } from "../../util/text.js";
import { goTo, hrefTo, numberIn, queryText } from "../address.js";
import { asFileName, DownloadButton } from "../parts/files.js";
import { Empty, Loaded, PagedList, Quotation, submitting, When } from "../parts/layout.js";
import { ask, revisionText, useFixed, useList, useMayChange, workflowRoute } from "../service/api.js";

export function History({ workflow, tool }: { workflow: StoredWorkflow; tool?: string }) {
  const { id, revision: current } = workflow;
  const list = useList<RevisionItem>(workflowRoute(id, "/revisions"), { tool });
  const mayRollBack = useMayChange(workflow);
  const hrefFor = (wanted?: string) => hrefTo(["workflows", id, "history"], { tool: wanted });
  const empty = (
    <Empty>
      No node has gained or lost {show(tool)}. Check its spelling, or <a href={hrefFor()}>show every revision</a>.
    </Empty>
  );
  return (
    <>
      <form
        key={tool}
        class="row filter"
        onSubmit={submitting((fields) => goTo(hrefFor(String(fields.get("tool")).trim())))}
      >
        <label for="tool">Who gained or lost the tool</label>
        <input id="tool" name="tool" type="search" defaultValue={tool} autocapitalize="off" spellcheck={false} />
        <button type="submit">Find</button>
        {tool && <a href={hrefFor()}>Show every revision</a>}
      </form>
      <PagedList list={list} doing="load the history" empty={empty}>
        {(item) => (
          <RevisionRow key={item.revision} workflow={id} item={item} tool={tool}>
            <div class="actions">
              {item.revision > 1 && (
                <a
                  class="button"
                  href={hrefTo(["workflows", id, "compare"], { from: item.revision - 1, to: item.revision })}
                >
                  What it changed
                </a>
              )}
              <RevisionDownloads workflow={id} revision={item.revision} />
              {mayRollBack && item.revision < current && (
                <a class="button" href={hrefTo(["workflows", id, "rollback"], { to: item.revision })}>
                  Roll back to it
                </a>
              )}
            </div>
          </RevisionRow>
        )}
      </PagedList>
    </>
  );
}

export const RevisionDownloads = ({ workflow, revision }: { workflow: string; revision: number }) => (
  <>
    <DownloadButton
      name={`${workflow}-${revision}.json`}
      load={() => revisionText(workflow, "bundle", revision)}
      what="workflow"
    />
    <DownloadButton
      name={`${workflow}-${revision}.receipt.json`}
      load={() => revisionText(workflow, "receipt", revision)}
      what="receipt"
    />
  </>
);

/** The revision that a file was downloaded from, if it still has that name, or the one that a browser gives a copy. */
export function revisionInName(name: string, workflow: string): number | undefined {
  const start = asFileName(`${workflow}-`);
  return name.startsWith(start) ? numberIn(/^(\d+)( ?\(\d+\))?\.json$/.exec(name.slice(start.length))?.[1]) : undefined;
}

const LINES_SHOWN = 5;
const WILDCARD = /[*?[{]/;

/** With a tool, the changes that name it come first, and then the patterns, which may cover it. */
function holdersOf({ holders }: RevisionItem, wanted: string | undefined): string[] {
  if (wanted === undefined) return holderLines(holders);
  const naming = holders.filter(({ tool }) => tool === wanted);
  const rest = holders.filter(({ tool }) => tool !== wanted);
  const patterns = rest.filter(({ tool }) => WILDCARD.test(tool));
  const others = rest.filter(({ tool }) => !WILDCARD.test(tool));
  return [naming, patterns, others].flatMap(holderLines);
}

const Lines = ({ lines }: { lines: string[] }) => (
  <ul>
    {lines.map((line) => (
      <li key={line}>{line}</li>
    ))}
  </ul>
);

interface RevisionProps {
  workflow: string;
  item: RevisionItem;
  tool?: string;
  children?: ComponentChildren;
}

function RevisionRow({ workflow, item, tool, children }: RevisionProps) {
  const { revision, author, approved_by, reason, note, summary, rollback_to, created_at, proposal } = item;
  const lines = holdersOf(item, tool).filter((line) => !summary.split(/; |\.$/).includes(line));
  return (
    <li>
      <div class="row">
        <a class="title" href={hrefTo(["workflows", workflow], { revision })}>
          Revision {revision}
        </a>
        {rollback_to !== null && <span class="badge warn">rollback</span>}
        <span class={approved_by ? "badge good" : "badge plain"}>
          {approved_by ? `approved by ${approved_by}` : "needed no person"}
        </span>
        <span class="soft">
          <a href={hrefTo(["proposals", proposal])}>proposed by {author}</a>, <When at={created_at} />
        </span>
      </div>
      <p>{withoutOperations(summary)}</p>
      {lines.length > 0 && <Lines lines={lines.slice(0, LINES_SHOWN)} />}
      {lines.length > LINES_SHOWN && (
        <details>
          <summary>{lines.length - LINES_SHOWN} more</summary>
          <Lines lines={lines.slice(LINES_SHOWN)} />
        </details>
      )}
      {note && (
        <div class="claim">
          <p class="soft">The author's note, which nobody has checked</p>
          <Quotation>{note}</Quotation>
        </div>
      )}
      {reason && (
        <>
          <p class="soft">Why {approved_by} approved it</p>
          <Quotation>{reason}</Quotation>
        </>
      )}
      {children}
    </li>
  );
}

const MOST_LISTED = 10;

/** The latest of the revisions after one, up to another. */
export async function revisionsBetween(workflow: string, after: number, upTo: number, signal: AbortSignal) {
  // A history's cursor is the number below which its page starts.
  const query = queryText({ cursor: upTo + 1, limit: Math.min(upTo - after, MOST_LISTED) });
  return (await ask<{ items: RevisionItem[] }>(workflowRoute(workflow, `/revisions${query}`), { signal })).items;
}

export const RevisionList = ({
  workflow,
  items,
  total,
}: {
  workflow: string;
  items: RevisionItem[];
  total: number;
}) => (
  <>
    <ul class="list">
      {items.map((item) => (
        <RevisionRow key={item.revision} workflow={workflow} item={item} />
      ))}
    </ul>
    {total > items.length && (
      <p>
        And {total - items.length} before those, in <a href={hrefTo(["workflows", workflow, "history"])}>the history</a>
        .
      </p>
    )}
  </>
);

export function RevisionsBetween({ workflow, after, upTo }: { workflow: string; after: number; upTo: number }) {
  const query = useFixed(["between", workflow, after, upTo], (signal) =>
    revisionsBetween(workflow, after, upTo, signal),
  );
  return (
    <Loaded query={query} doing="load the revisions">
      {(items) => <RevisionList workflow={workflow} items={items} total={upTo - after} />}
    </Loaded>
  );
}
