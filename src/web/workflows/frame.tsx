// What every screen of one workflow has at its top: its name, its state, and the ways to change it.

import { useQueryClient } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { WorkflowState } from "../../schema/orders.js";
import type { StoredWorkflow } from "../../schema/proposals.js";
import { plural, showAlone, showWhole } from "../../util/text.js";
import { hrefTo } from "../address.js";
import {
  Button,
  FailureNotice,
  Loaded,
  submitting,
  Tabs,
  useFocusAtFirst,
  useTitle,
  Waiting,
} from "../parts/layout.js";
import { ReasonField, useActionWithReason } from "../parts/reason.js";
import { ask, useIsReviewer, useMayChange, useWorkflow, workflowRoute } from "../service/api.js";
import { StateBadge } from "./list.js";

interface FrameProps {
  id: string;
  part: string | undefined;
  children: (workflow: StoredWorkflow) => ComponentChildren;
}

function tabsOf({ id, pending }: StoredWorkflow, part: string | undefined) {
  const own = (title: string, name?: string) => ({
    title,
    href: hrefTo(["workflows", id, ...(name ? [name] : [])]),
    isCurrent: name === (part === "rollback" ? "history" : part),
  });
  const filtered = (title: string, path: string[]) => ({
    title,
    href: hrefTo(path, { workflow: id }),
    isCurrent: false,
  });
  return [
    own("Overview"),
    own("History", "history"),
    own("Compare", "compare"),
    pending > 0 ? filtered(`Waiting (${pending})`, []) : filtered("Proposals", ["proposals"]),
  ];
}

export function WorkflowFrame({ id, part, children }: FrameProps) {
  const workflow = useWorkflow(id);
  const { name, state = "active", revision, approved_revision: approved } = workflow.data ?? {};
  const title = name ? showAlone(name) : showWhole(id);
  useTitle(part ? `${title}: ${part}` : title);
  return (
    <>
      <div class="workflow-head">
        <div>
          <h1>
            {title} <StateBadge state={state} />
          </h1>
          {revision && (
            <p class="soft subtitle">
              {name && name !== id && `${showWhole(id)} · `}Revision {revision} is{" "}
              {state === "retired" ? "the last" : "current"}. A person{" "}
              {approved === revision ? "approved it" : `last approved revision ${approved}`}.{" "}
              <a href={hrefTo(["activity"], { workflow: id })}>See its activity</a>.
            </p>
          )}
        </div>
        {workflow.data && <Actions workflow={workflow.data} />}
      </div>
      <Loaded query={workflow} doing="load the workflow">
        {(loaded) => (
          <>
            <Tabs label="Workflow" tabs={tabsOf(loaded, part)} />
            {children(loaded)}
          </>
        )}
      </Loaded>
    </>
  );
}

const STATES: Record<WorkflowState, { verb: string; noun: string; meaning: string }> = {
  active: {
    verb: "Make active",
    noun: "reviving",
    meaning: "A harmless change is applied at once. What is waiting goes on waiting.",
  },
  frozen: { verb: "Freeze", noun: "freezing", meaning: "Every change waits for a person, even a harmless one." },
  retired: {
    verb: "Retire",
    noun: "retiring",
    meaning: "Every change is refused, and hosts are served no current revision. The history stays.",
  },
};

function Actions({ workflow }: { workflow: StoredWorkflow }) {
  const [wanted, setWanted] = useState<WorkflowState>();
  const { id, state } = workflow;
  const others = useIsReviewer() ? (Object.keys(STATES) as WorkflowState[]).filter((each) => each !== state) : [];
  return (
    <>
      <div class="actions">
        {useMayChange(workflow) && (
          <a class="button primary" href={hrefTo(["workflows", id, "propose"])}>
            Propose a change
          </a>
        )}
        {others.map((each) => (
          <Button key={each} aria-expanded={each === wanted} onClick={() => setWanted(each)}>
            {STATES[each].verb}
          </Button>
        ))}
      </div>
      {state !== "active" && (
        <p class="notice plain">
          It is {state}. {STATES[state].meaning}
        </p>
      )}
      {wanted && <StateForm key={wanted} workflow={workflow} state={wanted} onEnd={() => setWanted(undefined)} />}
    </>
  );
}

interface StateProps {
  workflow: StoredWorkflow;
  state: WorkflowState;
  onEnd: () => void;
}

function StateForm({ workflow: { id, pending }, state, onEnd }: StateProps) {
  const client = useQueryClient();
  const box = useFocusAtFirst<HTMLTextAreaElement>();
  const { verb, noun, meaning } = STATES[state];
  const key = `state of ${id}`;
  const { mutate, isPending, error } = useActionWithReason(key, async (_action, reason) => {
    await ask(workflowRoute(id, "/state"), { body: JSON.stringify({ state, reason }) });
    await client.invalidateQueries({ queryKey: ["workflow", id] });
  });
  return (
    <form class="decision" onSubmit={submitting(() => mutate(noun, { onSuccess: onEnd }))}>
      <p>
        {meaning}{" "}
        {state === "retired" && pending > 0 && (
          <strong>That refuses {plural(pending, "waiting proposal")} for good.</strong>
        )}
      </p>
      <ReasonField of={key} id="state-reason" label="Reason, which the audit keeps" box={box} required />
      <div class="actions">
        <button type="submit" class={state === "retired" ? "danger" : "primary"}>
          {state === "active" ? "Make it active" : `${verb} it`}
        </button>
        <Button onClick={onEnd}>Cancel</Button>
      </div>
      {isPending && <Waiting label="Sending…" />}
      {error && <FailureNotice doing="change its state" error={error} />}
    </form>
  );
}
