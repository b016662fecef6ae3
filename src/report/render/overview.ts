// All that a workflow may do, in the words of whoever builds it.

import type { Overview } from "../../schema/reports.js";
import { groupBy, sortedUnique } from "../../util/collections.js";
import { plural, show, showAll } from "../../util/text.js";

const hostText = (host: string) => (host === "*" ? "any host, computed as it runs" : show(host));

const triggerText = ({ node_id, type, callers }: Overview["triggers"][number]) =>
  `${show(node_id)} (${show(type)}) is started by ${callers}`;

const credentialText = ({ name, type }: Overview["credentials"][number]) => `${show(name)} (${show(type)})`;

const agentText = ({ node_id, reaches }: Overview["agents"][number], most: number) =>
  `${show(node_id)} can call ${showAll(reaches, most)}`;

const approvalText = ({ asks, guards }: Overview["approvals"][number], most: number) =>
  guards.length > 0
    ? `${showAll(guards, most)} ${guards.length > 1 ? "wait" : "waits"} for a yes to ${showAll(asks, most)}`
    : `every tool can run without a yes to ${showAll(asks, most)}`;

export type Section = [title: string, lines: string[]];

/** Lists with their titles. One that would be empty is left out. */
export function overviewSections(overview: Overview, most: number): Section[] {
  const { triggers, tools, credentials, hosts, agents, approvals } = overview;
  const sections: Section[] = [
    ["Triggers", triggers.map(triggerText)],
    ["Tools", tools.map(({ name, nodes }) => `${show(name)}, in ${showAll(nodes, most)}`)],
    ["Credentials", credentials.map((each) => `${credentialText(each)}, in ${showAll(each.nodes, most)}`)],
    ["Hosts", hosts.map(hostText)],
    ["What an agent can reach", agents.map((each) => agentText(each, most))],
    ["Behind an approval", approvals.map((each) => approvalText(each, most))],
  ];
  return sections.filter(([, lines]) => lines.length > 0);
}

/** The same as one list. */
export const overviewLines = (overview: Overview, most: number): string[] =>
  overviewSections(overview, most).map(([title, lines]) => `${title}: ${lines.join("; ")}`);

const MOST_IN_A_SUMMARY = 5;

/** Who can start it, with the most open first, to follow "a new workflow". */
export function startText({ triggers }: Overview): string {
  const starts = triggers.toSorted((one, other) => Number(other.open) - Number(one.open)).map(({ callers }) => callers);
  const callers = [...new Set(starts)].slice(0, MOST_IN_A_SUMMARY).join(", and by ");
  return callers ? `is started by ${callers}.` : "has no trigger.";
}

/** That, and what it may do, in a few sentences. */
export function overviewSummary(overview: Overview): string {
  const { tools, credentials, agents, approvals } = overview;
  const some = (names: string[]) => showAll([...new Set(names)], MOST_IN_A_SUMMARY);
  const keys = credentials.length > 0 ? `, with ${plural(credentials.length, "credential")}` : "";
  const reached = agents.flatMap(({ reaches }) => reaches);
  const guarded = approvals.flatMap(({ guards }) => guards);
  const sentences = [
    startText(overview),
    tools.length > 0 ? `It uses ${some(tools.map(({ name }) => name))}${keys}.` : `It uses no tool${keys}.`,
    reached.length > 0 && `An agent can call ${some(reached)}.`,
    tools.length > 0 &&
      (guarded.length > 0 ? `An approval comes before ${some(guarded)}.` : "Nothing waits for an approval."),
  ];
  return sentences.filter(Boolean).join(" ");
}

/** What several workflows may do between them, and which of them. */
export function instanceSections(workflows: { name: string; overview: Overview }[]): Section[] {
  const each = (linesOf: (overview: Overview) => string[]) =>
    workflows.flatMap(({ name, overview }) => linesOf(overview).map((line) => `${show(name)}: ${line}`));
  function shared(thingsOf: (overview: Overview) => string[]): string[] {
    const uses = workflows.flatMap(({ name, overview }) =>
      sortedUnique(thingsOf(overview)).map((thing) => ({ thing, name })),
    );
    const namesIn = (own: typeof uses) =>
      showAll(
        own.map(({ name }) => name),
        MOST_IN_A_SUMMARY,
      );
    return [...groupBy(uses, ({ thing }) => thing)].map(([thing, own]) => `${thing}, in ${namesIn(own)}`).sort();
  }
  return [
    ["Open to anyone", each(({ triggers }) => triggers.filter(({ open }) => open).map(triggerText))],
    ["Tools", shared(({ tools }) => tools.map(({ name }) => show(name)))],
    ["Credentials", shared(({ credentials }) => credentials.map(credentialText))],
    ["Hosts", shared(({ hosts }) => hosts.map(hostText))],
    ["What an agent can reach", each(({ agents }) => agents.map((agent) => agentText(agent, MOST_IN_A_SUMMARY)))],
    [
      "Behind an approval",
      each(({ approvals }) => approvals.map((approval) => approvalText(approval, MOST_IN_A_SUMMARY))),
    ],
  ];
}
