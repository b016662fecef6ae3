// The words that all rules share. Their reader knows n8n, and has never heard of these rules.

import { groupBy } from "../../../util/collections.js";
import { joined, show, showAll, showAsSpelt } from "../../../util/text.js";
import type { Comparison } from "../comparison.js";
import { type Credential, type Node, ORIGIN } from "../model/node.js";
import { type Difference, eitherOf, type Parameter } from "../model/parameters.js";
import { ANY } from "../model/request.js";
import { type Kind, nounFor } from "../table/table.js";
import type { Shift } from "../trace.js";

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const namesOf = (nodes: readonly Node[]): string => showAll(nodes.map(({ name }) => name));

/** ", by way of a → b", or nothing once a report has as many routes as it may hold. */
export function wayText(route: readonly string[]): string {
  const steps = route.length > 5 ? [show(route[0]), "…", ...route.slice(-3).map(show)] : route.map(show);
  return steps.length > 0 ? `, by way of ${steps.join(" → ")}` : "";
}

/** How a sentence starts: "Lookup now", or for a node that no run got to before, "The new node Lookup". */
export function subjectOf({ name }: Node, { before }: Comparison): string {
  if (before.byName.size === 0) return show(name);
  if (before.liveNode(name)) return `${show(name)} now`;
  const was = before.byName.get(name);
  return was
    ? `${show(name)}, which ${was.isDisabled ? "was disabled" : "never ran"}, now`
    : `The new node ${show(name)}`;
}

/** "Lookup can now …" */
export const canText = (node: Node, comparison: Comparison): string =>
  `${subjectOf(node, comparison)} can`.replace(/ now can$/, " can now");

const spaced = (name: string) => name.replace(/(?<=[a-z])(?=[A-Z][a-z]|[A-Z]{2})/g, " ");

/** "Google Sheets" */
export function appOf({ entry, type }: Node): string {
  return entry?.app ?? (entry ? capitalised(spaced(type.replace(/Hitl$/, ""))) : show(type));
}

export const hostText = (host: string): string => (host === ANY ? "a host that is computed as it runs" : show(host));

const VERBS: Partial<Record<Kind, string>> = {
  read: "read from",
  write: "write to",
  message: "send messages through",
  ask: "ask people through",
  delete: "delete from",
};

/** What a tool does, to follow "can". */
export function doingOf(node: Node): string {
  const { request, entry, operation, kind } = node;
  if (request)
    return `send ${request.method === ANY ? "requests of any method" : `${request.method} requests`} to ${hostText(request.host)}`;
  if (entry?.does) return entry.does;
  if (kind === "model") return "use tools that its model's provider runs";
  const language = node.withRole("code")[0]?.language;
  if (language === "SQL") return node.type === "merge" ? "run SQL" : `run SQL on ${appOf(node)}`;
  if (language === "shell") return `run shell commands on ${entry?.app ?? "n8n's own host"}`;
  if (language) return "run its own code";
  if (operation.endsWith(ANY)) return `do anything in ${appOf(node)}, since its operation is picked as it runs`;
  if (!node.generation) return `do whatever ${show(node.spec.type)} does, which patchgate does not know`;
  return `${VERBS[kind] ?? "run commands on"} ${appOf(node)}`;
}

/** Its name is only a label, which the author of a change may pick. So its type is told too. */
export const credentialText = ({ type, name, id }: Credential): string =>
  `credential ${show(name || id || "with no name")} (${show(type)})`;

const CODE_NOUNS: Record<string, string> = { SQL: "SQL", shell: "command", workflow: "inline sub-workflow" };

/** What the editor would call a parameter: "recipient" for `sendTo`. */
export function nounOf({ keys, language }: Parameter): string {
  if (language) return CODE_NOUNS[language] ?? "script";
  if (keys[0] === ORIGIN) return "site";
  const [first = "", second] = keys;
  const name = second && /options$|^(additional|update)Fields$/i.test(first) ? second : first;
  return nounFor(keys) ?? (/^[a-z][A-Za-z\d]{0,40}$/.test(name) ? spaced(name).toLowerCase() : show(name));
}

export const nounsOf = (differences: readonly Difference[]): string =>
  joined([...new Set(differences.map((each) => nounOf(eitherOf(each))))]);

/** A sentence travels further than a report does: into chats, logs and pull requests. */
const MAY_BE_SECRET = /header|token|secret|passw|api.?key|query(?!Replacement)|body|proxy|webhookId/i;

const LONGEST_EXPRESSION = 50;

/** Undefined for a value that is better read in the diff. */
function valueText({ keys, literal, written }: Parameter): string | undefined {
  // Its noun names all that lies round it.
  if (keys.length > 2 && nounFor(keys.slice(0, 2)) === nounFor(keys)) return undefined;
  if (typeof literal === "number" || typeof literal === "boolean") return String(literal);
  if (typeof written !== "string" || MAY_BE_SECRET.test(keys.join())) return undefined;
  const text = written.replace(/^=/, "");
  if (/^\w+:\/\//.test(text)) return showAsSpelt(text.replace(/(?<=\/\/)[^/]*@/, "…@").replace(/\?.*/s, "?…"));
  return literal !== undefined || (text.length <= LONGEST_EXPRESSION && !/["\n?]/.test(text))
    ? showAsSpelt(text)
    : undefined;
}

/** Beside its value, a resource locator says how that was picked. */
const isValue = ({ keys }: Parameter) => keys.length === 1 || keys.at(-1) !== "mode";

/** What became of one parameter, to follow its node's name. */
function changeText(all: readonly Difference[]): string {
  const noun = nounOf(eitherOf(all[0] as Difference));
  const differences = all.filter((each) => isValue(eitherOf(each)));
  const { was, is } = differences.length === 1 ? (differences[0] as Difference) : {};
  const [from, to] = [was && valueText(was), is && valueText(is)];
  const earlier = from ? `, which was ${from}` : "";
  if (differences.length === 0) return `looks up its ${noun} in another way`;
  if (differences.some((each) => each.is?.lone === "fromAI")) return `now lets the model pick its ${noun}${earlier}`;
  if (typeof (is ?? was)?.literal === "boolean" && (to ?? from)) return `turns ${is?.literal ? "on" : "off"} "${noun}"`;
  if (differences.every((each) => !each.is)) return `leaves out its ${noun}${earlier}`;
  if (to && to !== from) return `${was ? "changes" : "sets"} its ${noun} ${from ? `from ${from} ` : ""}to ${to}`;
  if (is && is.literal === undefined) return `computes its ${noun}${was?.scripts.length ? " in another way" : earlier}`;
  return `${differences.every((each) => !each.was) ? "sets" : "changes"} its ${noun}`;
}

/** "changes its chat from a to b, and sets its limit to 500" */
export function changesText(differences: readonly Difference[]): string {
  const groups = [...groupBy(differences, (each) => nounOf(eitherOf(each))).values()];
  const told = groups.slice(0, 2).map(changeText).join(", and ");
  return groups.length > 2 ? `${told}. It also changes its ${nounsOf(groups.slice(2).flat())}` : told;
}

/** They say how a node works, and nothing of what it is aimed at. */
const UNTOLD = /^(select|authentication|genericAuthType|nodeCredentialType|method|requestMethod|mode)$/;

/** Of a new node: "the channel C0ALERTS and its own filter". It is empty if none says anything. */
export function targetsText(targets: readonly Parameter[]): string {
  const told = targets.filter((each) => isValue(each) && !UNTOLD.test(each.keys[0] ?? "") && each.literal !== false);
  const phrases = [...groupBy(told, nounOf)].map(([noun, own]) => {
    if (own.some(({ lone }) => lone === "fromAI")) return `the ${noun} that the model picks`;
    const [first] = own as [Parameter];
    const value = own.length === 1 && valueText(first);
    if (value === "true") return `the option "${noun}"`;
    return value
      ? `the ${noun} ${value}`
      : own.length === 1 && first.literal === undefined
        ? `a computed ${noun}`
        : `its own ${noun}`;
  });
  return joined(phrases);
}

/** "Append now takes its sheet from Tidy" */
export function shiftText({ name }: Node, what: string, { origin, isNewOrigin }: Shift): string {
  if (origin === undefined)
    return `${show(name)} takes ${what} from a place that cannot be traced, and the workflow has changed`;
  if (isNewOrigin) return `${show(name)} now takes ${what} from ${show(origin)}`;
  return `${show(name)} takes ${what} from ${origin === name ? "its own earlier run" : show(origin)}, which has changed`;
}
