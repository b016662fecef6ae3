import { useMutation } from "@tanstack/preact-query";
import type { OpenedBundle } from "../../page/answers.js";
import type { StoredWorkflow } from "../../schema/proposals.js";
import { show } from "../../support/words.js";
import { queryText } from "../address.js";
import { FileButton, takingDrops } from "../parts/files.js";
import { Heading } from "../parts/layout.js";
import { FailureNotice, Waiting } from "../parts/loading.js";
import { ask, problemIn, RequestFailure } from "../service/request.js";
import { workflowRoute } from "../service/routes.js";
import { ProposeForm } from "./propose.js";

async function open(file: File) {
  const body = new Blob([await file.arrayBuffer()]);
  const bundle = await ask<OpenedBundle>(`page/bundle${queryText({ name: file.name })}`, { body });
  if (bundle.id === "") throw new RequestFailure("The bundle has no id, which would be its workflow's name. Add one.");
  const stored = await ask<StoredWorkflow>(workflowRoute(bundle.id)).catch((error) => {
    if (problemIn(error)?.code !== "not_found") throw error;
  });
  return { ...bundle, name: file.name, current: stored?.revision ?? null };
}

export function AddWorkflow() {
  const { mutate, data, error, isPending, variables, submittedAt } = useMutation({ mutationFn: open });
  const retry = variables && (() => mutate(variables));
  return (
    <div class="narrow">
      <Heading>Add a workflow</Heading>
      <p>A workflow starts as a proposal. You then see all that it may do, and a reviewer approves it.</p>
      <div class="empty" {...takingDrops(mutate)}>
        <p>Drop its bundle here: JSON, YAML or a .harnpack.</p>
        <FileButton label="Choose a file" onFile={mutate}>
          Choose a file
        </FileButton>
      </div>
      {isPending && <Waiting label="Reading…" retry={retry} />}
      {error && (
        <FailureNotice doing="read the file" error={error} retry={problemIn(error)?.errors ? undefined : retry} />
      )}
      {data && (
        <>
          <p class={data.current === null ? "notice plain" : "notice warn"} role="status">
            {show(data.name)} holds the bundle <strong>{show(data.id)}</strong>.{" "}
            {data.current !== null && `That workflow exists, so this would replace its revision ${data.current}.`}
          </p>
          <ProposeForm
            key={submittedAt}
            action={data.current === null ? "Propose the workflow" : "Propose the replacement"}
            workflow={data.id}
            change={{ bundle: data.json }}
            baseRevision={data.current}
          />
        </>
      )}
    </div>
  );
}
