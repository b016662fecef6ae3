// Code that can do more than compute is neither new nor changed. What it would do is for a person to read.

import { difference } from "../../../util/collections.js";
import { joined, show, showAsSpelt } from "../../../util/text.js";
import { valueAt } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import type { Command, Node } from "../model/node.js";
import type { Parameter } from "../model/parameters.js";
import { aboutValues, type Found, type Rule } from "./finding.js";
import { appOf, nounOf, subjectOf } from "./wording.js";

/** The same expression in another parameter may send a secret elsewhere. A list's item goes by its name, if it has one. */
function placedIn(node: Node | undefined): { command: Command; key: string }[] {
  return (node?.commands() ?? []).map((command) => {
    const { path, keys } = command.parameter;
    const name = typeof path.at(-2) === "number" && valueAt(node?.spec.parameters, [...path.slice(0, -1), "name"]);
    return { command, key: JSON.stringify([typeof name === "string" ? [keys, name] : path, command.key]) };
  });
}

const hostsIn = (parameter: Parameter | undefined) =>
  new Set(String(parameter?.written ?? "").match(/(?<=https?:\/\/)[a-z\d][a-z\d.-]*[a-z\d](:\d+)?(?=[/?"'`\s]|$)/gi));

/** A hint for the reader, and no more: code can spell a host in any way. */
function newHostsText(was: Parameter | undefined, is: Parameter): string {
  const earlier = hostsIn(was);
  const hosts = [...hostsIn(is)].filter((host) => !earlier.has(host));
  return hosts.length > 0 ? ` Its text ${was ? "newly " : ""}names ${joined(hosts, 3, show)}.` : "";
}

function codeText(
  node: Node,
  [first, ...others]: Command[],
  was: Parameter | undefined,
  comparison: Comparison,
): string {
  const { parameter, expression, impurity } = first as Command;
  const subject = subjectOf(node, comparison);
  if (expression !== undefined) {
    const more = others.length > 0 ? ` It has ${others.length} more like that.` : "";
    return `${subject} has the expression ${showAsSpelt(expression.trim())} in its ${nounOf(parameter)}, which ${impurity}.${more}`;
  }
  const [other, another] = was ? ["other ", "another"] : ["", "a"];
  const hosts = newHostsText(was, parameter);
  switch (parameter.language) {
    case "SQL":
      return `${subject} runs ${other}SQL${node.type === "merge" ? "" : ` on ${appOf(node)}`}.`;
    case "shell":
      return `${subject} runs ${another} shell command on ${node.entry?.app ?? "n8n's own host"}.${hosts}`;
    case "workflow":
      return `${subject} runs ${another} sub-workflow that is written inside it.${hosts}`;
    default:
      return `${subject} runs ${was ? "a changed" : "a"} script that ${impurity}.${hosts}`;
  }
}

export const newCode: Rule = (comparison) =>
  comparison.after.live.flatMap((node): Found | [] => {
    if (node.commands().length === 0 || comparison.twins(node).length > 0) return [];
    const was = comparison.self(node);
    const added = difference(placedIn(was), placedIn(node), ({ key }) => key).added.map(({ command }) => command);
    if (added.length === 0) return [];
    const earlier = new Map(was?.parameters.map((each) => [each.id, each]));
    const differences = [...new Set(added.map(({ parameter }) => parameter))].map((is) => ({
      was: earlier.get(is.id),
      is,
    }));
    const says = codeText(node, added, differences[0]?.was, comparison);
    return { kind: "code", ...aboutValues(node, comparison, differences), says };
  });
