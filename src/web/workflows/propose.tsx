import { useMutation } from "@tanstack/preact-query";
import { useMemo, useState } from "preact/hooks";
import { goTo, hrefTo } from "../address.js";
import { submitting } from "../parts/layout.js";
import { FailureNotice, Waiting } from "../parts/loading.js";
import { type NewProposal, propose } from "../service/routes.js";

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
