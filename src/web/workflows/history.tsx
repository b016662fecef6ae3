import type { RevisionItem, StoredWorkflow } from "../../schema/proposals.js";
import { show } from "../../util/text.js";
import { goTo, hrefTo } from "../address.js";
import { DownloadButton } from "../parts/files.js";
import { Empty, PagedList, submitting } from "../parts/layout.js";
import { RevisionRow } from "../parts/revision.js";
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
