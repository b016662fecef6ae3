import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { StoredWorkflow } from "../../schema/proposals.js";
import type { Steps, WorkflowDrawing } from "../../server/trial.js";
import { showAsSpelt, visible } from "../../util/text.js";
import { goTo, hrefTo, queryText } from "../address.js";
import { Loaded } from "../parts/layout.js";
import { centreInCanvas } from "../parts/report.js";
import { ask, bodyOf, revisionText, useFixed } from "../service/api.js";
import { RevisionDownloads } from "./history.js";
import { StepFacts, StepTable, WhatItMayDo } from "./steps.js";

interface OverviewProps {
  workflow: StoredWorkflow;
  revision?: number;
  step?: string;
}

async function loadSteps(workflow: string, revision: number, signal: AbortSignal) {
  const bundle = await revisionText(workflow, "bundle", revision, signal);
  const steps = await ask<Steps>(`page/steps${queryText({ workflow })}`, { body: bodyOf({ bundle }), signal });
  // People write steps in the order that they run, which reads better than that of the alphabet.
  const places = new Map(steps.asWritten.map((node, place) => [node, place]));
  const asWritten = steps.nodes.toSorted((one, other) => (places.get(one.id) ?? 0) - (places.get(other.id) ?? 0));
  return { ...steps, bundle, asWritten };
}

const OwnFiles = ({ files }: Pick<Steps, "files">) => (
  <>
    {Object.entries(files).map(([name, text]) => (
      <details key={name} open>
        <summary>
          <code>{showAsSpelt(name)}</code>
        </summary>
        <pre class="lines">
          {text
            .replace(/^\uFEFF/, "")
            .split(/\r?\n/)
            .map(visible)
            .join("\n")}
        </pre>
      </details>
    ))}
  </>
);

export function Overview({ workflow, revision: asked, step }: OverviewProps) {
  const { id } = workflow;
  const revision = asked ?? workflow.revision;
  const steps = useFixed(["steps", id, revision], (signal) => loadSteps(id, revision, signal));
  const hrefOfStep = (node: string) => hrefTo(["workflows", id], { revision: asked, step: node });
  const facts = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (step !== undefined) facts.current?.focus();
  }, [step]);

  return (
    <Loaded query={steps} doing="load this revision">
      {({ bundle, nodes, overview, asWritten, entry, files }) => {
        const chosen = nodes.find((node) => node.id === (step ?? entry)) ?? nodes[0];
        return (
          <>
            {revision < workflow.revision && (
              <p class="notice plain">
                This is revision {revision}, an earlier one.{" "}
                <a href={hrefTo(["workflows", id, "compare"], { from: revision, to: workflow.revision })}>
                  See what changed since
                </a>
                , or <a href={hrefTo(["workflows", id, "rollback"], { to: revision })}>roll back to it</a>.
              </p>
            )}
            <div class="actions">
              <RevisionDownloads workflow={id} revision={revision} />
            </div>
            {chosen && (
              <div class="beside">
                <WorkflowGraph
                  source={[id, revision]}
                  bundle={bundle}
                  around={nodes.indexOf(chosen)}
                  chosen={chosen.id}
                  onChoose={(node) => goTo(hrefOfStep(node))}
                />
                <div ref={facts} tabIndex={-1}>
                  <StepFacts node={chosen} overview={overview} />
                </div>
              </div>
            )}
            {overview && <WhatItMayDo overview={overview} />}
            <StepTable nodes={asWritten} hrefOfStep={hrefOfStep} />
            <OwnFiles files={files} />
          </>
        );
      }}
    </Loaded>
  );
}

interface GraphProps {
  /** What names the bundle: its workflow and revision. */
  source: [string, number];
  bundle: string;
  /** The chosen node's place in the ceiling report's list. */
  around: number;
  chosen: string;
  onChoose: (id: string) => void;
}

/** A click on a node chooses it. The table of steps does the same for the keyboard. */
function WorkflowGraph({ source, bundle, around, chosen, onChoose }: GraphProps) {
  const element = useRef<HTMLDivElement>(null);
  const drawing = useQuery({
    queryKey: ["graph", ...source, around],
    queryFn: ({ signal }) =>
      ask<WorkflowDrawing>(`page/graph${queryText({ workflow: source[0], around: String(around) })}`, {
        body: bodyOf({ bundle }),
        signal,
      }),
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
  });
  useLayoutEffect(() => {
    const box = element.current?.querySelector(`[data-box="${drawing.data?.ids.indexOf(chosen)}"]`);
    box?.classList.add("chosen");
    centreInCanvas(box);
    return () => box?.classList.remove("chosen");
  }, [drawing.data, chosen]);

  function chooseAt({ target }: MouseEvent) {
    const id = drawing.data?.ids[Number((target as Element).closest<SVGElement>("[data-box]")?.dataset.box)];
    if (id !== undefined) onChoose(id);
  }

  return (
    <section class="workflow-graph">
      <h2>Graph</h2>
      <Loaded query={drawing} doing="draw the graph">
        {({ figure }) => (
          // biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: see above
          <div ref={element} onClick={chooseAt} dangerouslySetInnerHTML={{ __html: figure }} />
        )}
      </Loaded>
    </section>
  );
}
