import { useMutation } from "@tanstack/preact-query";
import { useMemo, useState } from "preact/hooks";
import type { StoredWorkflow } from "../../schema/proposals.js";
import type { OpenedBundle } from "../../server/trial.js";
import { show } from "../../util/text.js";
import { goTo, hrefTo, queryText } from "../address.js";
import { FileButton, takingDrops } from "../parts/files.js";
import { FailureNotice, Heading, submitting, Waiting } from "../parts/layout.js";
import { ask, type NewProposal, problemIn, propose, RequestFailure, workflowRoute } from "../service/api.js";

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

/** `crypto.randomUUID` is missing on a page that is served without TLS. */
const newRequestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

interface ProposeProps extends Omit<NewProposal, "note" | "requestId"> {
  action: string;
}

/** Sending it again, after an answer was lost, makes no second proposal. */
export function ProposeForm({ action, ...proposal }: ProposeProps) {
  const [note, setNote] = useState("");
  const requestId = useMemo(newRequestId, [note, proposal.baseRevision]);
  const { mutate, isPending, error } = useMutation({ mutationFn: () => propose({ ...proposal, note, requestId }) });
  const send = () => mutate(undefined, { onSuccess: ({ id }) => goTo(hrefTo(["proposals", id])) });
  return (
    <form class="decision" onSubmit={submitting(send)}>
      <label for="note">A note for the record (optional)</label>
      <textarea id="note" rows={2} value={note} onInput={({ currentTarget }) => setNote(currentTarget.value)} />
      <div class="actions">
        <button type="submit" class="primary">
          {action}
        </button>
      </div>
      {isPending && <Waiting label="Proposing…" retry={send} />}
      {error && <FailureNotice doing="propose it" error={error} retry={send} />}
    </form>
  );
}
