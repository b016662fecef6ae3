// Rejects the proposals that are ticked, and no other: one that arrives meanwhile has not been seen.

import { useMutation, useQueryClient } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { withoutOperations } from "../../report/render/phrases.js";
import type { ProposalItem } from "../../schema/proposals.js";
import { plural } from "../../util/text.js";
import { queryText } from "../address.js";
import { Button, FailureNotice, Quotation, submitting, useFocusAtFirst, Waiting } from "../parts/layout.js";
import { ReasonField, useActionWithReason } from "../parts/reason.js";
import { decide, problemIn, RequestFailure, wholeList } from "../service/api.js";
import { keptInTab, token } from "../service/storage.js";
import type { QueueFilter } from "./queue.js";

/** It belongs to one filtered list, so that nothing is ticked which that list cannot show. */
const { kept: selection } = keptInTab("selection", { list: "", ids: [] as string[] });

const tickedIn = (filter: QueueFilter) => (selection.value.list === queryText(filter) ? selection.value.ids : []);

function tick(filter: QueueFilter, ids: string[]): void {
  selection.value = { list: queryText(filter), ids };
}

export function Tick({ proposal: { id, headline }, filter }: { proposal: ProposalItem; filter: QueueFilter }) {
  const others = tickedIn(filter).filter((each) => each !== id);
  return (
    <label class="tick">
      <input
        type="checkbox"
        aria-label={`Select: ${withoutOperations(headline)}`}
        checked={tickedIn(filter).includes(id)}
        onChange={({ currentTarget }) => tick(filter, currentTarget.checked ? [...others, id] : others)}
      />
    </label>
  );
}

interface Tally {
  rejected: number;
  /** They had stopped waiting. */
  missed: number;
  reason: string;
}

async function rejectOne(id: string, reason: string): Promise<"rejected" | "missed"> {
  try {
    await decide(id, "reject", { reason });
    return "rejected";
  } catch (error) {
    const { code, proposal }: { code?: string; proposal?: ProposalItem } = problemIn(error) ?? {};
    if (code !== "already_decided") throw error;
    // An earlier try may have done it, and lost its answer.
    return proposal?.status === "rejected" && proposal.decision?.reason === reason ? "rejected" : "missed";
  }
}

/** Each is unticked once it is done, so that a failure leaves the rest to try again. */
async function rejectEach(filter: QueueFilter, ids: string[], reason: string, onTally: (tally: Tally) => void) {
  const tally = { rejected: 0, missed: 0, reason };
  const ownToken = token.peek();
  for (const [index, id] of ids.entries()) {
    tally[await rejectOne(id, reason)]++;
    // The rest would go out under the name of whoever has signed in meanwhile.
    if (token.peek() !== ownToken) throw new RequestFailure("You were signed out meanwhile.");
    onTally({ ...tally });
    tick(filter, ids.slice(index + 1));
  }
}

const TallyNotice = ({ rejected, missed, reason }: Tally) => (
  <div
    class={missed > 0 ? "notice warn" : "notice good"}
    role="status"
    ref={useFocusAtFirst<HTMLDivElement>()}
    tabIndex={-1}
  >
    You rejected {plural(rejected, "proposal")}.
    {missed > 0 && (
      <>
        {" "}
        For {missed} more your rejection did not count, since {missed === 1 ? "it" : "they"} no longer waited. Your
        reason was:
        <Quotation>{reason}</Quotation>
      </>
    )}
  </div>
);

interface BulkProps {
  filter: QueueFilter;
  /** Those that are listed so far. */
  items: ProposalItem[];
  total: number;
  /** The list. */
  children: ComponentChildren;
}

export function BulkRejection({ filter, items, total, children }: BulkProps) {
  const client = useQueryClient();
  const [tally, setTally] = useState<Tally>();
  const listed = new Set(items.map(({ id }) => id));
  const ticked = tickedIn(filter).filter((id) => listed.has(id) || items.length < total);
  const tickAll = useMutation({
    mutationFn: () => wholeList<ProposalItem>("v1/proposals", { status: "pending", ...filter }),
    onSuccess: (all) =>
      tick(
        filter,
        all.map(({ id }) => id),
      ),
  });
  const { mutate, isPending, error } = useActionWithReason("bulk", (_action, reason) =>
    rejectEach(filter, ticked, reason, setTally).finally(() => client.invalidateQueries({ queryKey: ["list"] })),
  );
  return (
    <>
      {tally && !isPending && <TallyNotice {...tally} />}
      {total > 0 && (
        <div class="actions">
          {ticked.length < total && <Button onClick={() => tickAll.mutate()}>Select all {total}</Button>}
          {ticked.length > 0 && <Button onClick={() => tick(filter, [])}>Select none</Button>}
          <span class="soft keys">
            <kbd>j</kbd> and <kbd>k</kbd> move, <kbd>x</kbd> selects
          </span>
        </div>
      )}
      {tickAll.error && <FailureNotice doing="select them all" error={tickAll.error} />}
      {children}
      {ticked.length > 0 && (
        <form class="decision bulk" onSubmit={submitting(() => isPending || mutate("rejection"))}>
          <ReasonField of="bulk" label="Reason, which their authors read" required />
          <div class="actions">
            <button type="submit" class="danger">
              Reject {plural(ticked.length, "proposal")}
            </button>
          </div>
          {isPending && <Waiting label="Rejecting…" />}
          {error && <FailureNotice doing="reject those that are still selected" error={error} />}
        </form>
      )}
    </>
  );
}
