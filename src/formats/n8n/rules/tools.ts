// The workflow reaches nothing new: no new tool, no new target, and no new code that can do more than compute.

import { Patterns } from "../../../graph/patterns.js";
import { addTo, difference } from "../../../util/collections.js";
import { spend } from "../../../util/limits.js";
import { show, showAll, showAsSpelt } from "../../../util/text.js";
import { listOr, valueAt } from "../../../util/values.js";
import type { Comparison } from "../comparison.js";
import { type Command, NOT_KNOWN, type Node } from "../model/node.js";
import { differencesOf, eitherOf, type Parameter } from "../model/parameters.js";
import {
  about,
  changesText,
  doingOf,
  type Found,
  identityOf,
  ifRoutine,
  namesOf,
  nounOf,
  type Rule,
  targetsText,
  valuesOf,
} from "./finding.js";
import { changedTargets } from "./narrowing.js";

/** For each tool, the agents and MCP triggers that can call it, and could call neither it nor a twin before. */
function newCallers(comparison: Comparison): Map<Node, Node[]> {
  const { before, after } = comparison;
  const callers = new Map<Node, Node[]>();
  for (const [agent, tools] of after.agents()) {
    const was = comparison.earlier(agent);
    const reached = new Set(was && before.agents().get(was));
    for (const tool of tools) {
      const selves = comparison.selves(tool);
      spend(selves.length);
      const isSame = (old: Node) => reached.has(old) && (tool.request || holdsAll(old, tool));
      if (!selves.some(isSame)) addTo(callers, tool, agent);
    }
  }
  return callers;
}

const holdsAll = (old: Node, node: Node) => node.tools.every((tool) => Patterns.of(old.tools).covers(tool));

export const newTools: Rule = (comparison) => {
  const { before, after, policy } = comparison;
  const held = new Patterns([...new Set(before.live.flatMap(({ tools }) => tools))]);
  const callersOf = newCallers(comparison);
  return after.live.flatMap((node): Found[] => {
    const gained = node.tools.filter((tool) => !held.covers(tool));
    const callers = callersOf.get(node) ?? [];
    if (gained.length + callers.length === 0) return [];
    const tools = gained.length > 0 ? gained : node.tools;
    const does = `can ${doingOf(node)}${node.request || !node.generation ? "" : ` (${showAll(tools)})`}`;
    const subject = comparison.earlier(node)
      ? `${show(node.name)} ${does.replace("can", "can now")}`
      : `${newNode(node, comparison)} ${does}`;
    const callersText = callers.map((each) =>
      each.kind === "trigger" ? `callers of ${show(each.name)}` : show(each.name),
    );
    const isAllowed = tools.every((value) => policy.ceiling.allows({ kind: "tool", value }));
    return [
      {
        kind: "tool",
        ...about(node, comparison),
        says:
          callers.length > 0
            ? `${callers.length > 1 ? namesOf(callers) : callersText[0]} can now call ${show(node.name)}, which ${does}.`.replace(
                /^callers/,
                "Callers",
              )
            : `${subject}.`,
        to: tools.length === 1 ? tools[0] : tools,
        identity: [tools, callers.map(({ name }) => name).sort()],
        ...(isAllowed && { allowed_by: "ceiling" }),
        ...ifRoutine(node, comparison),
      },
    ];
  });
};

/** How to bring in a node that no run got to before. */
export function newNode({ name }: Node, { before }: Comparison): string {
  if (before.byName.size === 0) return show(name);
  const was = before.byName.get(name);
  return was ? `${show(name)}, which ${was.isDisabled ? "was disabled" : "never ran"},` : `The new node ${show(name)}`;
}

/** The tools of an MCP server that a client lets through: only those named, or all but them. */
function admittedBy(node: Node): { only: boolean; names: string[] } | undefined {
  const include = node.value("include");
  const list = node.value(include === "selected" ? "includeTools" : "excludeTools");
  if ([include, list].includes(NOT_KNOWN) || node.withRole("admits").some(({ literal }) => literal === undefined))
    return undefined;
  const names = include === "selected" || include === "except" ? listOr(list).map(String) : [];
  // With none selected, n8n lets all through.
  return { only: include === "selected" && names.length > 0, names };
}

/** What a client admits that it did not, in words. */
function moreAdmitted(was: Node, is: Node): string | undefined {
  const [old, now] = [admittedBy(was), admittedBy(is)];
  if (old?.only === false && old.names.length === 0) return undefined;
  if (!old || !now) return "a list of tools that is computed as it runs";
  if (old.only && !now.only)
    return `all of the server's tools${now.names.length > 0 ? ` but ${showAll(now.names)}` : ""}`;
  const [earlier, later] = [new Set(old.names), new Set(now.names)];
  const more = now.only
    ? now.names.filter((name) => earlier.has(name) !== old.only)
    : old.names.filter((name) => !later.has(name));
  return more.length > 0 ? `the server's ${showAll(more, 8)}` : undefined;
}

export const moreMcpTools: Rule = (comparison) =>
  comparison.after.live.flatMap((node): Found[] => {
    const was = node.entry?.admits && comparison.self(node);
    const differences = was ? differencesOf(was.withRole("admits"), node.withRole("admits")) : [];
    const more = was && differences.length > 0 && moreAdmitted(was, node);
    if (!more) return [];
    const says = `${show(node.name)} now lets its agent call ${more}.`;
    const values = { ...valuesOf(differences), identity: identityOf(node.withRole("admits").map((is) => ({ is }))) };
    return [{ kind: "tool", ...about(node, comparison), says, ...values, ...ifRoutine(node, comparison) }];
  });

export const newTargets: Rule = (comparison) => {
  const { before, after } = comparison;
  const held = new Set(before.live.flatMap(({ tools }) => tools));
  const aimsOf = (model: Node) =>
    model.withRole("target").map(({ id, key }) => JSON.stringify([model.provider, id, key]));
  const ofModels = new Set(before.live.filter(({ kind }) => kind === "model").flatMap(aimsOf));

  return after.live.flatMap((node): Found[] => {
    if (node.kind === "trigger" || (!node.effect && node.kind !== "model") || comparison.twins(node).length > 0)
      return [];
    const found = { kind: "target", ...ifRoutine(node, comparison) } as const;
    const was = comparison.earlier(node);
    const differences = was?.hasTypeOf(node) ? changedTargets(was, node) : [];
    const [first] = differences;
    if (first) {
      const says = `${show(node.name)} ${changesText(differences)}.`;
      return [
        {
          ...found,
          ...about(node, comparison, eitherOf(first)),
          says,
          ...valuesOf(differences),
          identity: identityOf(differences),
        },
      ];
    }
    if (comparison.self(node)) return [];

    const targets = node.withRole("target", "admits");
    // With no target at all a read has no filter. But then a new tool, or new code, is finding enough.
    const isTold = node.commands().length > 0 || node.tools.some((tool) => !held.has(tool));
    if (node.effect ? targets.length === 0 && isTold : aimsOf(node).every((aim) => ofModels.has(aim))) return [];
    const written = targets.map((is) => ({ is }));
    const subject = was ? `${show(node.name)} now` : newNode(node, comparison);
    const aim = targetsText(targets);
    const says = aim ? `${subject} uses ${aim}.` : `${subject} can ${doingOf(node)}, with settings that no node had.`;
    const identity = [node.tools, identityOf(written)];
    return [{ ...found, ...about(node, comparison), says, ...valuesOf(written), identity }];
  });
};

/** A list's items may move, so one with a name is known by that. */
function placeOf({ spec }: Node, { path, keys }: Parameter): unknown {
  const name = typeof path.at(-2) === "number" && valueAt(spec.parameters, [...path.slice(0, -1), "name"]);
  return typeof name === "string" ? [keys, name] : path;
}

function codeText(node: Node, commands: readonly Command[], subject: string, isChange: boolean): string {
  const { parameter, expression, impurity } = commands[0] as Command;
  if (expression !== undefined) {
    const more = commands.length > 1 ? ` It has ${commands.length - 1} more like that.` : "";
    return `${subject} has a new expression in its ${nounOf(parameter)} that ${impurity}: ${showAsSpelt(expression.trim())}.${more}`;
  }
  const another = isChange ? "a changed" : "a new";
  const { language } = parameter;
  if (language === "SQL")
    return `${subject} runs ${isChange ? "changed" : "new"} SQL${node.type === "merge" ? "" : " on its database"}.`;
  if (language === "shell") return `${subject} runs ${another} shell command.`;
  if (language === "workflow") return `${subject} runs ${another} sub-workflow that is written inside it.`;
  return `${subject} runs ${another} script that ${impurity}, so it may reach outside the workflow.`;
}

export const newCode: Rule = (comparison) =>
  comparison.after.live.flatMap((node): Found[] => {
    if (node.commands().length === 0 || comparison.twins(node).length > 0) return [];
    const was = comparison.self(node);
    const placed = (owner: Node | undefined) =>
      (owner?.commands() ?? []).map((command) => ({
        command,
        key: JSON.stringify([placeOf(owner as Node, command.parameter), command.key]),
      }));
    const added = difference(placed(was), placed(node), ({ key }) => key).added.map(({ command }) => command);
    const [first] = added;
    if (!first) return [];
    const parameters = [...new Set(added.map(({ parameter }) => parameter))];
    const earlier = new Map(was?.parameters.map((each) => [each.id, each]));
    const differences = parameters.map((is) => ({ was: earlier.get(is.id), is }));
    const subject = comparison.earlier(node) ? show(node.name) : newNode(node, comparison);
    const says = codeText(node, added, subject, earlier.has(first.parameter.id));
    const identity = added.map(({ parameter, expression }) =>
      JSON.stringify([parameter.path, expression ?? parameter.written]),
    );
    return [
      {
        kind: "code",
        ...about(node, comparison, first.parameter),
        says,
        ...valuesOf(differences),
        identity: identity.sort(),
      },
    ];
  });
