import { useMutation, useQuery } from "@tanstack/preact-query";
import { useId, useMemo, useState } from "preact/hooks";
import type { StoredWorkflow } from "../../schema/proposals.js";
import type { OpenedBundle } from "../../server/trial.js";
import { exactText } from "../../util/decode.js";
import { show, showAll, showAsSpelt } from "../../util/text.js";
import { goTo, hrefTo, queryText } from "../address.js";
import { FileButton, takingDrops } from "../parts/files.js";
import { FailureNotice, Heading, Loaded, submitting, Waiting } from "../parts/layout.js";
import {
  ask,
  type NewProposal,
  problemIn,
  propose,
  RequestFailure,
  useVisitor,
  workflowRoute,
} from "../service/api.js";

interface Choice {
  /** Empty for a file that holds the whole document. */
  runtime: string;
  files: File[];
}

async function textOf(file: File): Promise<[name: string, text: string]> {
  const cannotRead = (cause: string) => new RequestFailure(`In ${showAsSpelt(file.name)}: ${cause}`);
  const bytes = await file
    .arrayBuffer()
    .catch(() => Promise.reject(cannotRead("It is no file. Choose the files in it.")));
  try {
    return [file.name, exactText(new Uint8Array(bytes))];
  } catch (error) {
    throw cannotRead(`${(error as Error).message} Save it as UTF-8.`);
  }
}

async function open({ runtime, files }: Choice): Promise<OpenedBundle> {
  if (runtime !== "") {
    const body = JSON.stringify({ runtime, files: Object.fromEntries(await Promise.all(files.map(textOf))) });
    return ask("page/bundle", { body });
  }
  const [file, other] = files as [File, ...File[]];
  if (other) throw new RequestFailure("A bundle is one file. If these are another runtime's, choose it above.");
  const body = new Blob([await file.arrayBuffer()]);
  const opened = await ask<OpenedBundle>(`page/bundle${queryText({ name: file.name })}`, { body });
  if (opened.id === "") throw new RequestFailure("The bundle has no id, which would be its workflow's name. Add one.");
  return opened;
}

export function AddWorkflow() {
  const { runtimes } = useVisitor();
  const [runtime, setRuntime] = useState("");
  const { mutate, data, error, isPending, variables, submittedAt } = useMutation({ mutationFn: open });
  const retry = variables && (() => mutate(variables));
  const take = (...files: File[]) => mutate({ runtime, files });
  const label = runtime === "" ? "Choose a file" : "Choose the files";

  function chooseRuntime(chosen: string) {
    setRuntime(chosen);
    if (variables) mutate({ ...variables, runtime: chosen });
  }

  return (
    <div class="narrow">
      <Heading>Add a workflow</Heading>
      <p>A workflow starts as a proposal. You then see all that it may do, and a reviewer approves it.</p>
      <label class="row">
        Its runtime
        <select value={runtime} onChange={({ currentTarget }) => chooseRuntime(currentTarget.value)}>
          <option value="">Harn or n8n</option>
          {runtimes.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <div class="empty" {...takingDrops(take)}>
        <p>
          {runtime === ""
            ? "Drop its file here: an export from n8n, or a bundle in JSON, YAML or a .harnpack."
            : "Drop its own files here, all at once. They are kept exactly as they are."}
        </p>
        <FileButton label={label} multiple={runtime !== ""} onFile={take}>
          {label}
        </FileButton>
      </div>
      {isPending && <Waiting label="Reading…" retry={retry} />}
      {error && (
        <FailureNotice doing="read the file" error={error} retry={problemIn(error)?.errors ? undefined : retry} />
      )}
      {data && <Opened key={submittedAt} document={data} names={variables.files.map(({ name }) => name)} />}
    </div>
  );
}

/** A document with no id of its own is given one here. */
function Opened({ document, names }: { document: OpenedBundle; names: string[] }) {
  const [given, setGiven] = useState("");
  const id = document.id ?? given;
  return (
    <>
      {document.warnings.map((warning) => (
        <p key={warning} class="notice warn">
          {warning}
        </p>
      ))}
      {document.id === null && (
        <form class="row filter" onSubmit={submitting((fields) => setGiven(String(fields.get("id")).trim()))}>
          <label class="row">
            The workflow's name
            <input name="id" required autocapitalize="off" spellcheck={false} onInput={() => setGiven("")} />
          </label>
          <button type="submit">Use this name</button>
        </form>
      )}
      {id !== "" && <Target id={id} json={document.json} names={names} />}
    </>
  );
}

async function currentRevisionOf(id: string, signal: AbortSignal): Promise<number | null> {
  const stored = await ask<StoredWorkflow>(workflowRoute(id), { signal }).catch((error) => {
    if (problemIn(error)?.code !== "not_found") throw error;
  });
  return stored?.revision ?? null;
}

/** The revision is read once, so that one which lands meanwhile is a conflict, and is not replaced unseen. */
function Target({ id, json, names }: { id: string; json: string; names: string[] }) {
  const query = useQuery({
    queryKey: ["target", id, useId()],
    queryFn: async ({ signal }) => ({ current: await currentRevisionOf(id, signal) }),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  return (
    <Loaded query={query} doing="look for the workflow">
      {({ current }) => (
        <>
          <p class={current === null ? "notice plain" : "notice warn"} role="status">
            {showAll(names)} {names.length === 1 ? "holds" : "hold"} the workflow <strong>{show(id)}</strong>.{" "}
            {current !== null && `That workflow exists, so this would replace its revision ${current}.`}
          </p>
          <ProposeForm
            action={current === null ? "Propose the workflow" : "Propose the replacement"}
            workflow={id}
            change={{ bundle: json }}
            baseRevision={current}
          />
        </>
      )}
    </Loaded>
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
