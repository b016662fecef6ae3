// Whether n8n could run a workflow as it is written.

import type { Diagnostic } from "../../schema/reports.js";
import { groupBy } from "../../util/collections.js";
import type { Authors } from "../../util/json/draft.js";
import { COST, spend } from "../../util/limits.js";
import { show, suggester } from "../../util/text.js";
import { dotted, type Path, pointerTo, valueAt } from "../../util/values.js";
import type { Validation } from "../format.js";
import type { Comparison } from "./comparison.js";
import type { Workflow } from "./model/workflow.js";

interface Remark extends Pick<Diagnostic, "code" | "message" | "hint" | "node_id"> {
  place: Path;
}

function errorsOf({ document, byName, written }: Workflow): Remark[] {
  const suggest = suggester(() => byName.keys());
  const namesakes = [...groupBy(document.nodes.entries(), ([, { name }]) => name)];
  // n8n keeps only the later of two, which is no loss if both are notes.
  const twice = namesakes.filter(
    ([, all]) => all.length > 1 && !all.every(([, { type }]) => type.endsWith(".stickyNote")),
  );
  const ends = [...new Set(written.map(({ path }) => path))].map((path) => [...path, "node"]);
  return [
    ...twice.map(([name, all]) => ({
      code: "duplicate",
      place: ["nodes", all[1]?.[0] ?? 0, "name"],
      message: `${all.length} nodes are named ${show(name)}.`,
      hint: "Give each its own name: connections and expressions know a node by it.",
      node_id: name,
    })),
    ...ends.flatMap((place) => {
      const name = valueAt(document, place) as string;
      if (byName.has(name)) return [];
      const message = `${show(place[1])} is connected to ${show(name)}, and there is no such node.`;
      return {
        code: "unknown_node",
        place,
        message,
        hint: suggest(name) ?? "Remove the connection, or add the node.",
        node_id: name,
      };
    }),
  ];
}

function warningsOf({ before, after, policy, id }: Comparison): Remark[] {
  const { document, byName, live } = after;
  const earlier = new Set(before.document.nodes.map(({ name }) => name));
  const warning = (code: string, place: Path, node_id: string | null, message: string, hint: string) => ({
    code,
    place,
    node_id,
    message,
    hint,
  });
  const unknown = live.filter(
    ({ generation, operation, isCommunity }) => !generation && !isCommunity && !operation.endsWith("*"),
  );
  return [
    ...Object.keys(document.connections)
      .filter((name) => !byName.has(name))
      .map((name) =>
        warning(
          "unknown_node",
          ["connections", name],
          name,
          `Connections leave ${show(name)}, and there is no such node.`,
          "Remove them.",
        ),
      ),
    ...unknown.map(({ name, index, spec, version, operation }) => {
      const message = `patchgate does not know ${show(spec.type)} in version ${version}${operation && ` with the operation ${show(operation)}`}.`;
      return warning(
        "unknown_type",
        ["nodes", index, "type"],
        name,
        message,
        `Any change to the parameters of ${show(name)} needs a person.`,
      );
    }),
    ...policy.labels
      .protectedIn(id)
      .filter((name) => !earlier.has(name))
      .map((name) =>
        warning(
          "unknown_protected_step",
          ["nodes"],
          null,
          `The config protects ${show(name)}, which was no node of this workflow.`,
          "Correct the name in protect.",
        ),
      ),
  ];
}

/** Of the later version. With `authors`, each error names the operation behind it. */
export function validate(comparison: Comparison, authors?: Authors): Validation {
  const { after, id } = comparison;
  const diagnosticOf =
    (severity: Diagnostic["severity"]) =>
    ({ place, ...remark }: Remark): Diagnostic => {
      const [path, pointer] = [dotted(place), pointerTo(place)];
      spend(COST.diagnostic + 2 * (path.length + pointer.length));
      const op_index = severity === "error" ? authors?.behind(place) : undefined;
      return { severity, ...remark, path, pointer, ...(op_index !== undefined && { op_index }) };
    };
  const errors = errorsOf(after).map(diagnosticOf("error"));
  const valid = errors.length === 0;
  const report = () => {
    const warnings = warningsOf(comparison).map(diagnosticOf("warning"));
    return { valid, runtime: "n8n", bundle_id: id, workflow_id: id, graph_digest: after.digest(), errors, warnings };
  };
  return { id, valid, errors, report };
}
