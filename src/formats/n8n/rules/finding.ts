// What a rule finds, and the words that all of them share. The reader knows n8n, and has never heard of these rules.

import type { FindingKind } from "../../../schema/kinds.js";
import type { Witness } from "../../../schema/reports.js";
import { groupBy } from "../../../util/collections.js";
import { shorten, show, showAll, showAsSpelt } from "../../../util/text.js";
import { dotted, type Path } from "../../../util/values.js";
import type { Fact } from "../../format.js";
import type { Comparison, Edit } from "../comparison.js";
import type { Credential, Node } from "../model/node.js";
import { type Difference, eitherOf, type Parameter } from "../model/parameters.js";
import { ANY } from "../model/request.js";
import { nounFor } from "../table/table.js";
import type { Shift } from "../trace.js";

export interface Found extends Partial<Pick<Fact, "from" | "to" | "allowed_by" | "preexisting" | "waivable" | "hint">> {
  kind: FindingKind;
  /** The name of the node that it is about. */
  node: string | null;
  says: string;
  cause: Edit;
  /** Where it is, if that is narrower than its cause. */
  path?: Path;
  /** All that a waiver of it would let through, as the file spells it. */
  identity: unknown;
  witness?: Witness;
}

export type Rule = (comparison: Comparison) => Found[];

/** What every finding about a node's own edit starts from. */
export const about = (node: Node, comparison: Comparison, parameter?: Parameter) => ({
  node: node.name,
  cause: comparison.editAt(node.name),
  ...(parameter && { path: ["nodes", node.index, "parameters", ...parameter.path] }),
});

export const ifRoutine = (node: Node, comparison: Comparison): Pick<Found, "allowed_by"> =>
  comparison.isRoutine(node) ? { allowed_by: "routine" } : {};

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** "a, b and c", for phrases of our own. */
export function joined(phrases: readonly string[], most = 3): string {
  const shown = phrases.length > most ? [...phrases.slice(0, most), `${phrases.length - most} more`] : phrases;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : (shown[0] ?? "");
}

export const namesOf = (nodes: readonly Node[]): string => showAll(nodes.map(({ name }) => name));

const isOurs = (name: string) => /^[a-z][A-Za-z\d]{0,40}$/.test(name);
const spaced = (name: string) => name.replace(/(?<=[a-z])(?=[A-Z][a-z]|[A-Z]{2})/g, " ");

/** "Google Sheets" */
export function appOf({ entry, type }: Node): string {
  return entry?.app ?? (entry ? capitalised(spaced(type)) : show(type));
}

export const hostText = (host: string): string => (host === ANY ? "a host that is computed as it runs" : show(host));

/** What a tool does, to follow "can". */
export function doingOf(node: Node): string {
  const { request, entry, operation, kind } = node;
  if (request) return `send ${request.method === ANY ? "any" : request.method} requests to ${hostText(request.host)}`;
  if (entry?.does) return entry.does;
  if (kind === "model") return "use tools that its provider runs";
  const [code] = node.withRole("code");
  if (code?.language === "SQL") return `run SQL${node.type === "merge" ? "" : ` on ${appOf(node)}`}`;
  if (code?.language === "shell")
    return `run shell commands on ${node.type === "ssh" ? appOf(node) : "n8n's own host"}`;
  if (code) return "run code that can reach outside the workflow";
  if (operation.endsWith(ANY)) return `do anything in ${appOf(node)}, since its operation is picked as it runs`;
  if (!node.generation) return `do whatever ${show(node.spec.type)} does, which patchgate does not know`;
  const verbs: Partial<Record<typeof kind, string>> = {
    read: "read from",
    write: "write to",
    message: "send messages through",
    ask: "ask people through",
    delete: "delete from",
  };
  return `${verbs[kind] ?? "run commands on"} ${appOf(node)}`;
}

/** Its name is only a label, which the author of a change may pick. So its type is told too. */
export const credentialText = ({ type, name, id }: Credential): string =>
  `${show(type)} credential ${show(name || id || "with no name")}`;

/** What the editor would call a parameter: "recipient" for `sendTo`. */
export function nounOf({ keys, language }: Parameter): string {
  if (language)
    return { SQL: "SQL", shell: "command", workflow: "inline sub-workflow" }[language as string] ?? "script";
  const [first = "", second] = keys;
  const name = second && /options$|^(additional|update)Fields$/i.test(first) ? second : first;
  return nounFor(keys) ?? (isOurs(name) ? spaced(name).toLowerCase() : show(name));
}

export const nounsOf = (parameters: readonly Parameter[]): string => joined([...new Set(parameters.map(nounOf))]);

/** A sentence travels further than a report does: into chats, logs and pull requests. */
const MAY_BE_SECRET = /header|token|secret|passw|api.?key|query(?!Replacement)|body|proxy|webhookId/i;

function valueText({ keys, literal, written }: Parameter): string | undefined {
  if (MAY_BE_SECRET.test(keys.join()) || (literal !== undefined && typeof literal === "object")) return undefined;
  const text = String(literal ?? written).replace(/^=/, "");
  const isUrl = /^\w+:\/\//.test(text);
  return showAsSpelt(isUrl ? text.replace(/(?<=\/\/)[^/]*@/, "…@").replace(/\?.*/s, "?…") : shorten(text, 80));
}

/** What became of one parameter, to follow its node's name. */
function changeText(differences: readonly Difference[]): string {
  const [first, ...others] = differences.filter((each) => eitherOf(each).keys.at(-1) !== "mode");
  const noun = nounOf(eitherOf(differences[0] as Difference));
  const picked = differences.find(({ was, is }) => is?.lone === "fromAI" && was?.lone !== "fromAI");
  const [from, to] = [first?.was, first?.is].map((each) => (each && others.length === 0 ? valueText(each) : undefined));
  if (picked) return `lets the model pick its ${noun}${from ? `, which was ${from}` : ""}`;
  if (differences.every(({ is }) => !is)) return `leaves out its ${noun}${from ? `, which was ${from}` : ""}`;
  if (!to || from === to) return differences.every(({ was }) => !was) ? `sets its ${noun}` : `changes its ${noun}`;
  return from ? `changes its ${noun} from ${from} to ${to}` : `sets its ${noun} to ${to}`;
}

const byNoun = (differences: readonly Difference[]) => [
  ...groupBy(differences, (each) => nounOf(eitherOf(each))).values(),
];

/** "changes its chat from a to b, and sets its limit to 500" */
export function changesText(differences: readonly Difference[]): string {
  const groups = byNoun(differences);
  const told = groups.slice(0, 2).map(changeText).join(", and ");
  return groups.length > 2 ? `${told}. It also changes its ${nounsOf(groups.slice(2).flat().map(eitherOf))}` : told;
}

/** Of a new node: "the channel C0ALERTS and a filter" */
export function targetsText(targets: readonly Parameter[]): string {
  const told = targets.filter(
    ({ keys }) => !/^(select|authentication|genericAuthType|nodeCredentialType)$/.test(keys[0] ?? ""),
  );
  const phrases = [...groupBy(told, nounOf)].map(([noun, own]) => {
    const [first, ...others] = own.filter(({ keys }) => keys.at(-1) !== "mode");
    if (own.some(({ lone }) => lone === "fromAI")) return `the ${noun} that the model picks`;
    const value = first && others.length === 0 && valueText(first);
    return value ? `the ${noun} ${value}` : `its own ${noun}`;
  });
  return joined(phrases);
}

/** For a finding's `from` and `to`: one value as it is written, or several by their paths. */
export function valuesOf(differences: readonly Difference[]): Pick<Found, "from" | "to"> {
  const side = (which: keyof Difference) => {
    const own = differences.flatMap((each) => each[which] ?? []);
    if (differences.length === 1 || own.length === 0) return own[0]?.written ?? null;
    return Object.fromEntries(own.map(({ path, written }) => [dotted(path), written]));
  };
  return { from: side("was"), to: side("is") };
}

export const identityOf = (differences: readonly Difference[]): string[] =>
  differences.map((each) => JSON.stringify([eitherOf(each).path, each.is?.json || (each.is?.written ?? null)])).sort();

/** To follow what is read: "now comes from Tidy" */
export function shiftText({ origin, isNewOrigin }: Shift): string {
  if (origin === undefined) return "is read in a way that cannot be traced, and the workflow has changed";
  return isNewOrigin ? `now comes from ${show(origin)}` : `depends on ${show(origin)}, which has changed`;
}
