// Makes what an n8n already runs the first revision of each workflow, so that later changes are judged against it.

import type { ServiceClient } from "../client/service.js";
import type { Settings } from "../formats/settings.js";
import { ceilingReportOf } from "../report/review.js";
import type { Proposal, ProposalItem } from "../schema/proposals.js";
import { check } from "../schema/read.js";
import type { Overview } from "../schema/reports.js";
import { problem, problemIn } from "../util/errors.js";
import { showWords } from "../util/text.js";
import type { ListedWorkflow } from "./api.js";
import { idInStore, type Version, versionOf } from "./workflows.js";

interface Outcome {
  /** `known` has a revision already. `failed` is any refusal, of the workflow or of a request about it. */
  status: "approved" | "pending" | "known" | "failed";
  detail: string;
  /** The proposal's. */
  url: string | null;
}

export interface Adoption extends Outcome {
  workflow: string;
  name: string;
  /** Null if it could not be read. */
  overview: Overview | null;
}

export interface Adopter {
  service: ServiceClient;
  settings: Settings;
  approves: boolean;
}

/** By any author. So an agent's token can propose for a reviewer, who may not approve proposals of their own. */
async function pendingWith(service: ServiceClient, workflow: string, hash: string): Promise<Proposal | undefined> {
  for await (const page of service.pages<ProposalItem>("proposals", { workflow, status: "pending" })) {
    for (const { id } of page) {
      const { answer } = await service.json<Proposal>(`proposals/${id}`, "review_hash");
      if (answer.status === "pending" && answer.report.hashes.result === hash) return answer;
    }
  }
  return undefined;
}

async function outcomeOf(
  { service, approves }: Adopter,
  { workflow, document }: Version,
  hash: string,
): Promise<Outcome> {
  const stored = await service.workflow(workflow);
  if (stored) {
    const how = stored.hash === hash ? "is" : "differs from";
    return { status: "known", detail: `Revision ${stored.revision} ${how} what n8n has published.`, url: null };
  }
  const note = `Adopting ${showWords(document.name ?? "")}, as n8n has published it.`;
  const { id, status, headline, review_hash, seen_before, url } =
    (await pendingWith(service, workflow, hash)) ??
    (await service.submit("proposals", JSON.stringify({ workflow, bundle: document, note }))).answer;
  if (status !== "pending") return { status: "failed", detail: headline, url };
  // What a reviewer has said no to is not approved along with the rest.
  if (!approves || seen_before) return { status, detail: headline, url };
  const approval = JSON.stringify({ review_hash, reason: "Adopted as n8n had published it." });
  return service.submit(`proposals/${id}/approve`, approval).then(
    () => ({ status: "approved", detail: headline, url }),
    (error) => ({ status: "failed", detail: problemIn(error).detail, url }),
  );
}

/** What goes wrong is a part of the answer, so that the other workflows are still adopted. */
export async function adopt(adopter: Adopter, listed: ListedWorkflow): Promise<Adoption> {
  const { settings } = adopter;
  const named = { workflow: idInStore(listed.id), name: listed.name };
  let overview: Overview | null = null;
  try {
    if (!listed.activeVersion)
      throw problem("malformed", "n8n did not say which version is published. It may be too old.");
    const version = versionOf(listed, listed.activeVersion);
    const { answer } = ceilingReportOf(
      check("CeilingRequest", { bundle: version.document }, settings.limits),
      settings,
    );
    overview = answer.overview ?? null;
    return { ...named, ...(await outcomeOf(adopter, version, answer.bundle_hash)), overview };
  } catch (error) {
    return { ...named, status: "failed", detail: (error as Error).message, url: null, overview };
  }
}
