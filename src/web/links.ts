import type { Proposal } from "../schema/proposals.js";
import { byId } from "./editor.js";
import { showReport } from "./report.js";

// The links that the service gives out: one that signs a reviewer in, and one for each proposal.

const token = byId<HTMLInputElement>("token");

async function get(route: string): Promise<string> {
  const headers = { authorization: `Bearer ${token.value}` };
  const response = await fetch(new URL(route, import.meta.url), { headers });
  if (response.ok) return response.text();
  throw new Error(response.status === 401 ? "Enter your token." : (await response.json()).detail);
}

async function showProposal(id: string): Promise<string> {
  byId("token-row").hidden = false;
  const { workflow, author, status, headline }: Proposal = JSON.parse(await get(`v1/proposals/${id}`));
  showReport(await get(`v1/proposals/${id}/report?since=approved&format=html`));
  return `A proposal by ${author} to ${workflow}: ${status}. ${headline} Below is all that changed since the last approval.`;
}

async function follow(): Promise<void> {
  const [, sentToken] = /^#token=(.+)$/.exec(location.hash) ?? [];
  if (sentToken) {
    token.value = sentToken;
    history.replaceState(null, "", location.pathname);
  }
  const [, id] = /^#\/proposals\/([\w-]+)$/.exec(location.hash) ?? [];
  if (!id) return;
  byId("report").replaceChildren();
  byId("status").textContent = await showProposal(id).catch(({ message }) => `Could not show the proposal. ${message}`);
}

export function followLinks(): void {
  window.addEventListener("hashchange", follow);
  token.addEventListener("change", follow);
  void follow();
}
