// Freezing, retiring and reviving a workflow.

import { retiredHeadline } from "../report/render/headline.js";
import type { StoredWorkflow } from "../schema/proposals.js";
import { checkVisible, writeTo } from "./access.js";
import { decisionBy, reviewerInput } from "./decide.js";
import { stateEvent } from "./events.js";
import { noSuchWorkflow } from "./limits.js";
import { type RequestContext, urgently } from "./service.js";
import { addEvents } from "./store/events.js";
import { refuseAllOpen } from "./store/proposals.js";
import { findWorkflow, listWorkflows, setWorkflowState } from "./store/workflows.js";
import type { StateInput } from "./submission.js";

/** No state applies anything: what waited in a frozen workflow still waits once it is active. */
export async function setState(context: RequestContext, id: string, body: Uint8Array): Promise<StoredWorkflow> {
  checkVisible(context, id);
  const { state, reason } = await reviewerInput<StateInput>(context, "read_state", body);
  const { workflow, refused } = await writeTo(urgently(context), { workflow: id }, async (db) => {
    const head = await findWorkflow(db, id);
    if (!head) throw noSuchWorkflow(id);
    await setWorkflowState(db, id, state);
    const refused = state === "retired" ? await refuseAllOpen(db, id, retiredHeadline(id)) : 0;
    const { rows } = await listWorkflows(db, { ids: [id], states: [state] }, { limit: 1 });
    if (head.state !== state) await addEvents(db, [stateEvent(id, state, decisionBy(context, reason))]);
    return { workflow: rows[0] as StoredWorkflow, refused };
  });
  context.service.onStatus("refused", refused);
  return workflow;
}
