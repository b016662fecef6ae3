import { capabilityNames } from "../../render/phrases.js";
import type { NodeAuthority } from "../../schema/findings.js";
import { show, showWhole, visible } from "../../support/words.js";

// Our words for a list have a space, so a name that imitated them would be quoted.
const NO_LIMIT = "no limit";

const names = (list: readonly string[]) => list.map(showWhole).join(", ");
const limitedTo = (list: readonly string[] | null) => (list === null ? NO_LIMIT : names(list) || "none at all");
const asJson = (list: readonly unknown[]) => list.map((each) => visible(JSON.stringify(each))).join("\n");

/** A fact with no text is left out. A limit always has one, since leaving it out lifts it. */
function factsOf({ tools, gates, gates_any, limits }: NodeAuthority): [title: string, text: string][] {
  const facts = {
    "Holds the tools": names(tools) || "no tool",
    "Is behind": names(gates) || (gates_any.length > 0 ? "" : "no gate"),
    "Is behind one of": names(gates_any),
    "May call": limitedTo(limits.tools),
    Capabilities: limitedTo(limits.capabilities && capabilityNames(limits.capabilities)),
    "Level, at most": limits.side_effect_level === null ? NO_LIMIT : show(limits.side_effect_level),
    "Works in": limitedTo(limits.workspace_roots),
    "Only reads in": names(limits.read_only_roots),
    "Writes to": limitedTo(limits.write_path_allowlist),
    "Recursion, at most": String(limits.recursion_limit ?? NO_LIMIT),
    Constraints: asJson(limits.tool_arg_constraints),
    "Asks a person for": names(limits.require_approval),
    "Approved without asking": names(limits.auto_approve),
    "Always denied": names(limits.auto_deny),
    "Approval rules": asJson(limits.rules),
  };
  return Object.entries(facts).filter(([, text]) => text !== "");
}

export const StepBadges = ({ node }: { node: NodeAuthority }) => (
  <>
    <span class="badge plain">{show(node.kind)}</span> {node.protected && <span class="badge good">protected</span>}{" "}
    {!node.reachable && <span class="badge warn">no run reaches it</span>}
  </>
);

export const StepFacts = ({ node }: { node: NodeAuthority }) => (
  <section>
    <h2>
      What {showWhole(node.id)} may do <StepBadges node={node} />
    </h2>
    <dl class="facts">
      {factsOf(node).map(([title, text]) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd class={text === NO_LIMIT ? "soft" : undefined}>{text}</dd>
        </div>
      ))}
    </dl>
  </section>
);
