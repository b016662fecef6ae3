// All that one workflow may do, in the words of whoever builds it.

import type { Overview } from "../../schema/reports.js";
import { plural, show, showAll } from "../../util/text.js";

const hostText = (host: string) => (host === "*" ? "any host, computed as it runs" : show(host));

/** Lists with their titles. One that would be empty is left out. */
export function overviewSections(overview: Overview, most: number): [title: string, lines: string[]][] {
  const { triggers, tools, credentials, hosts, agents, approvals } = overview;
  const sections: [string, string[]][] = [
    [
      "Triggers",
      triggers.map(({ node_id, type, callers }) => `${show(node_id)} (${show(type)}) is started by ${callers}`),
    ],
    ["Tools", tools.map(({ name, nodes }) => `${show(name)}, in ${showAll(nodes, most)}`)],
    [
      "Credentials",
      credentials.map(({ name, type, nodes }) => `${show(name)} (${show(type)}), in ${showAll(nodes, most)}`),
    ],
    ["Hosts", hosts.map(hostText)],
    [
      "What an agent can reach",
      agents.map(({ node_id, reaches }) => `${show(node_id)} can call ${showAll(reaches, most)}`),
    ],
    [
      "Behind an approval",
      approvals.map(({ asks, guards }) =>
        guards.length > 0
          ? `${showAll(guards, most)} ${guards.length > 1 ? "wait" : "waits"} for a yes to ${showAll(asks, most)}`
          : `every tool can run without a yes to ${showAll(asks, most)}`,
      ),
    ],
  ];
  return sections.filter(([, lines]) => lines.length > 0);
}

/** The same as one list. */
export const overviewLines = (overview: Overview, most: number): string[] =>
  overviewSections(overview, most).map(([title, lines]) => `${title}: ${lines.join("; ")}`);

const MOST_IN_A_SUMMARY = 5;

/** The same in a few sentences, to follow "a new workflow". */
export function overviewSummary({ triggers, tools, credentials, agents, approvals }: Overview): string {
  const starts = triggers.toSorted((one, other) => Number(other.open) - Number(one.open)).map(({ callers }) => callers);
  const callers = [...new Set(starts)].slice(0, MOST_IN_A_SUMMARY).join(", and by ");
  const some = (names: string[]) => showAll([...new Set(names)], MOST_IN_A_SUMMARY);
  const keys = credentials.length > 0 ? `, with ${plural(credentials.length, "credential")}` : "";
  const reached = agents.flatMap(({ reaches }) => reaches);
  const guarded = approvals.flatMap(({ guards }) => guards);
  const sentences = [
    callers ? `is started by ${callers}.` : "has no trigger.",
    tools.length > 0 ? `It uses ${some(tools.map(({ name }) => name))}${keys}.` : `It uses no tool${keys}.`,
    reached.length > 0 && `An agent can call ${some(reached)}.`,
    tools.length > 0 &&
      (guarded.length > 0 ? `An approval comes before ${some(guarded)}.` : "Nothing waits for an approval."),
  ];
  return sentences.filter(Boolean).join(" ");
}
