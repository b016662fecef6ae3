// Reads a file or a paste, to add a workflow or to change one.

import { useMutation, useQuery } from "@tanstack/preact-query";
import { useId, useState } from "preact/hooks";
import type { StoredWorkflow } from "../../schema/proposals.js";
import type { OpenedBundle, OpenedChange } from "../../server/trial.js";
import { exactText } from "../../util/decode.js";
import { show, showAll, showAsSpelt } from "../../util/text.js";
import { queryText } from "../address.js";
import { FileButton, takingDrops } from "../parts/files.js";
import { FailureNotice, Loaded, submitting, Waiting } from "../parts/layout.js";
import { ask, problemIn, RequestFailure, useVisitor, workflowRoute } from "../service/api.js";
import { keptInTab } from "../service/storage.js";
import { Preview, ProposeForm } from "./propose.js";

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

async function openOne<Opened>(files: File[], route: string): Promise<Opened> {
  const [file, other] = files as [File, ...File[]];
  if (other) throw new RequestFailure("Choose one file. For a runtime's own files, first say which runtime it is.");
  return ask(route + queryText({ name: file.name }), { body: new Blob([await file.arrayBuffer()]) });
}

async function open({ runtime, files }: Choice): Promise<OpenedBundle> {
  if (runtime !== "") {
    const body = JSON.stringify({ runtime, files: Object.fromEntries(await Promise.all(files.map(textOf))) });
    return ask("page/bundle", { body });
  }
  const opened = await openOne<OpenedBundle>(files, "page/bundle");
  if (opened.id === "") throw new RequestFailure("The file has no id, which would be its workflow's name. Add one.");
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
    <>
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
            ? "Drop its file here: an export from n8n, or Harn's JSON, YAML or .harnpack."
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
    </>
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

async function exists(id: string, signal: AbortSignal): Promise<boolean> {
  const stored = await ask<StoredWorkflow>(workflowRoute(id), { signal }).catch((error) => {
    if (problemIn(error)?.code !== "not_found") throw error;
  });
  return stored !== undefined;
}

function Target({ id, json, names }: { id: string; json: string; names: string[] }) {
  const query = useQuery({
    queryKey: ["target", id, useId()],
    queryFn: ({ signal }) => exists(id, signal),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  return (
    <Loaded query={query} doing="look for the workflow">
      {(isStored) => (
        <>
          <p class={isStored ? "notice warn" : "notice plain"} role="status">
            {showAll(names)} {names.length === 1 ? "holds" : "hold"} the workflow <strong>{show(id)}</strong>.{" "}
            {isStored && "That workflow exists, so this would replace it."}
          </p>
          {isStored ? (
            <Preview workflow={id} change={{ bundle: json }} fileName={names[0]} />
          ) : (
            <ProposeForm action="Propose the workflow" workflow={id} change={{ bundle: json }} baseRevision={null} />
          )}
        </>
      )}
    </Loaded>
  );
}

async function openChange(choice: Choice | string): Promise<OpenedChange> {
  if (typeof choice === "string") return ask("page/change", { body: choice });
  return choice.runtime === "" ? openOne(choice.files, "page/change") : open(choice);
}

/** By workflow. */
const { kept: pasted } = keptInTab<Record<string, string>>("changes", {});

/** A patch or a whole new version, for one workflow. */
export function ProposeChange({ workflow: { id, runtime } }: { workflow: StoredWorkflow }) {
  const hasOwnFiles = useVisitor().runtimes.includes(runtime);
  const { mutate, reset, data, error, isPending, variables, submittedAt } = useMutation({ mutationFn: openChange });
  const retry = variables === undefined ? undefined : () => mutate(variables);
  const takeOne = (...files: File[]) => mutate({ runtime: "", files });
  const text = pasted.value[id] ?? "";
  const type = (typed: string) => {
    pasted.value = { ...pasted.value, [id]: typed };
  };
  const fileName = typeof variables === "object" ? variables.files[0]?.name : undefined;
  return (
    <>
      <h2>Propose a change</h2>
      <form onSubmit={submitting(() => mutate(text))} onInput={reset} {...takingDrops(takeOne)}>
        <label for="change">A patch, or the whole changed workflow, as JSON or YAML</label>
        <textarea
          id="change"
          class="code"
          rows={6}
          required
          spellcheck={false}
          placeholder="Paste it, or drop a file here"
          value={text}
          onInput={({ currentTarget }) => type(currentTarget.value)}
        />
        <div class="actions">
          <button type="submit" class="primary">
            See what it would change
          </button>
          <FileButton label="Choose a file" onFile={takeOne}>
            Choose a file
          </FileButton>
          {hasOwnFiles && (
            <FileButton label="Choose all its own files" multiple onFile={(...files) => mutate({ runtime, files })}>
              Choose all its own files
            </FileButton>
          )}
          {fileName && <span class="soft">{showAsSpelt(fileName)}</span>}
        </div>
      </form>
      {isPending && <Waiting label="Reading…" retry={retry} />}
      {error && <FailureNotice doing="read it" error={error} retry={problemIn(error)?.errors ? undefined : retry} />}
      {data && (
        <Preview
          key={submittedAt}
          workflow={id}
          change={"patch" in data ? data : { bundle: data.json }}
          fileName={fileName}
        />
      )}
    </>
  );
}
