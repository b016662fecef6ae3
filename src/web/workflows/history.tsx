import type { ComponentChildren } from "preact";
import { holderLines } from "../../report/render/phrases.js";
import type { RevisionItem, StoredWorkflow } from "../../schema/proposals.js";
import { show, visible } from "../../util/text.js";
import { goTo, hrefTo } from "../address.js";
import { DownloadButton } from "../parts/files.js";
import { Empty, PagedList, submitting, When } from "../parts/layout.js";
import { revisionText, useList, workflowRoute } from "../service/api.js";

export function History({ workflow: { id, revision: current }, tool }: { workflow: StoredWorkflow; tool?: string }) {
  const list = useList<RevisionItem>(workflowRoute(id, "/revisions"), { tool });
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
            <RevisionDownloads workflow={id} revision={item.revision} />
            {item.revision < current && (
              <a class="button" href={hrefTo(["workflows", id, "rollback"], { to: item.revision })}>
                Roll back to it
              </a>
            )}
          </RevisionRow>
        )}
      </PagedList>
    </>
  );
}

export const RevisionDownloads = ({ workflow, revision }: { workflow: string; revision: number }) => (
  <>
    {(["bundle", "receipt"] as const).map((part) => (
      <DownloadButton
        key={part}
        name={`${workflow}-${revision}.${part}.json`}
        load={() => revisionText(workflow, part, revision)}
        what={part}
      />
    ))}
  </>
);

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

export function RevisionRow({ workflow, item, tool, children }: RevisionProps) {
  const { revision, author, approved_by, reason, created_at, proposal } = item;
  const lines = holdersOf(item, tool);
  return (
    <li>
      <div class="row">
        <a class="title" href={hrefTo(["workflows", workflow], { revision })}>
          Revision {revision}
        </a>
        <span class={approved_by ? "badge good" : "badge plain"}>
          {approved_by ? `approved by ${approved_by}` : "needed no person"}
        </span>
        <span class="soft">
          <a href={hrefTo(["proposals", proposal])}>proposed by {author}</a>, <When at={created_at} />
        </span>
      </div>
      {reason && <blockquote>{reason.split(/\r?\n/).map(visible).join("\n")}</blockquote>}
      {lines.length === 0 ? (
        <p class="soft">No node gains or loses a tool.</p>
      ) : (
        <Lines lines={lines.slice(0, LINES_SHOWN)} />
      )}
      {lines.length > LINES_SHOWN && (
        <details>
          <summary>{lines.length - LINES_SHOWN} more</summary>
          <Lines lines={lines.slice(LINES_SHOWN)} />
        </details>
      )}
      <div class="actions">
        {revision > 1 && (
          <a class="button" href={hrefTo(["workflows", workflow, "compare"], { from: revision - 1, to: revision })}>
            What it changed
          </a>
        )}
        {children}
      </div>
    </li>
  );
}
