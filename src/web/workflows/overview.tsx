import { useQuery } from "@tanstack/preact-query";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Bundle } from "../../schema/bundle.js";
import type { CeilingReport } from "../../schema/findings.js";
import type { StoredWorkflow } from "../../schema/proposals.js";
import { goTo, hrefTo } from "../address.js";
import { Loaded } from "../parts/loading.js";
import { FIXED } from "../service/queries.js";
import { ask } from "../service/request.js";
import { bodyOf, revisionText } from "../service/routes.js";
import { RevisionDownloads } from "./downloads.js";
import { WorkflowGraph } from "./graph.js";
import { StepFacts } from "./step-facts.js";
import { StepTable } from "./step-table.js";

interface OverviewProps {
  workflow: StoredWorkflow;
  revision?: number;
  step?: string;
}

async function loadSteps(id: string, revision: number, signal: AbortSignal) {
  const bundle = await revisionText(id, "bundle", revision, signal);
  const { nodes } = await ask<CeilingReport>("v1/bundles/ceiling", { body: bodyOf({ bundle }), signal });
  const { workflow }: Bundle = JSON.parse(bundle);
  // People write steps in the order that they run, which reads better than that of the alphabet.
  const places = new Map(Object.keys(workflow?.nodes ?? {}).map((node, place) => [node, place]));
  const asWritten = nodes.toSorted((one, other) => (places.get(one.id) ?? 0) - (places.get(other.id) ?? 0));
  return { bundle, nodes, asWritten, entry: workflow?.entry };
}

export function Overview({ workflow, revision: asked, step }: OverviewProps) {
  const { id } = workflow;
  const revision = asked ?? workflow.revision;
  const steps = useQuery({
    queryKey: ["steps", id, revision],
    queryFn: ({ signal }) => loadSteps(id, revision, signal),
    ...FIXED,
  });
  const hrefOfStep = (node: string) => hrefTo(["workflows", id], { revision: asked, step: node });
  const facts = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (step !== undefined) facts.current?.focus();
  }, [step]);

  return (
    <Loaded query={steps} doing="load this revision">
      {({ bundle, nodes, asWritten, entry }) => {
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
                  <StepFacts node={chosen} />
                </div>
              </div>
            )}
            <StepTable nodes={asWritten} hrefOfStep={hrefOfStep} />
          </>
        );
      }}
    </Loaded>
  );
}
