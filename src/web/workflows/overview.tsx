import { useLayoutEffect, useRef } from "preact/hooks";
import type { StoredWorkflow } from "../../schema/proposals.js";
import type { Steps } from "../../server/trial.js";
import { showAsSpelt, visible } from "../../util/text.js";
import { goTo, hasReturned, hrefTo, queryText } from "../address.js";
import { Loaded } from "../parts/layout.js";
import { ask, bodyOf, revisionText, useFixed, useMayChange } from "../service/api.js";
import { WorkflowGraph } from "./graph.js";
import { RevisionDownloads } from "./history.js";
import { StepFacts, StepTable, WorkflowFacts } from "./steps.js";

interface OverviewProps {
  workflow: StoredWorkflow;
  revision?: number;
  step?: string;
}

async function loadSteps(workflow: string, revision: number, signal: AbortSignal) {
  const bundle = await revisionText(workflow, "bundle", revision, signal);
  return {
    ...(await ask<Steps>(`page/steps${queryText({ workflow })}`, { body: bodyOf({ bundle }), signal })),
    bundle,
  };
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
  const query = useFixed(["steps", id, revision], (signal) => loadSteps(id, revision, signal));
  const mayRollBack = useMayChange(workflow);
  const hrefOfStep = (node: string) => hrefTo(["workflows", id], { revision: asked, step: node });
  const facts = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (step !== undefined && !hasReturned()) facts.current?.focus();
  }, [step]);

  return (
    <Loaded query={query} doing="load this revision">
      {({ bundle, steps, noun, traits, overview, entry, files }) => {
        const chosen = steps.find((each) => each.id === (step ?? entry)) ?? steps[0];
        return (
          <>
            {revision < workflow.revision && (
              <p class="notice plain">
                This is revision {revision}, an earlier one.{" "}
                <a href={hrefTo(["workflows", id, "compare"], { from: revision, to: workflow.revision })}>
                  See what changed since
                </a>
                . {mayRollBack && <a href={hrefTo(["workflows", id, "rollback"], { to: revision })}>Roll back to it</a>}
              </p>
            )}
            <div class="beside">
              {chosen && (
                <WorkflowGraph
                  key={revision}
                  workflow={id}
                  revision={revision}
                  text={bundle}
                  chosen={chosen.id}
                  onChoose={(node) => goTo(hrefOfStep(node))}
                />
              )}
              <div>
                <div ref={facts} tabIndex={-1}>
                  {chosen && <StepFacts step={chosen} />}
                </div>
                <WorkflowFacts traits={traits} overview={overview} />
              </div>
            </div>
            <StepTable workflow={id} steps={steps} noun={noun} hrefOfStep={hrefOfStep} />
            <OwnFiles files={files} />
            <div class="actions">
              <RevisionDownloads workflow={id} revision={revision} />
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
