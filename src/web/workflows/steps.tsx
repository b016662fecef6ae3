import { useMemo, useState } from "preact/hooks";
import { overviewSections } from "../../report/render/overview.js";
import { capabilityNames, gatesText, MOST_IN_A_LINE } from "../../report/render/phrases.js";
import type { NodeAuthority, Overview } from "../../schema/reports.js";
import { plural, shortNames, show, showAll, showWhole, visible } from "../../util/text.js";
import { Button, Empty } from "../parts/layout.js";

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

/** A runtime that has an overview limits a node by its credentials, and by none of the above. */
function factsIn({ credentials, triggers, agents }: Overview, { id, tools, gates, gates_any }: NodeAuthority) {
  const facts = {
    "Is started by": triggers.find(({ node_id }) => node_id === id)?.callers ?? "",
    "Holds the tools": names(tools) || "no tool",
    Credentials: names(credentials.filter(({ nodes }) => nodes.includes(id)).map(({ name }) => name)),
    "Can call": names(agents.find(({ node_id }) => node_id === id)?.reaches ?? []),
    "Waits for a yes at": names(gates),
    "Waits for a yes at one of": names(gates_any),
  };
  return Object.entries(facts).filter(([, text]) => text !== "");
}

export const WhatItMayDo = ({ overview }: { overview: Overview }) => (
  <section>
    <h2>What it may do</h2>
    <dl class="facts">
      {overviewSections(overview, MOST_IN_A_LINE).map(([title, lines]) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd>{lines.join("\n")}</dd>
        </div>
      ))}
    </dl>
  </section>
);

const StepBadges = ({ node }: { node: NodeAuthority }) => (
  <>
    <span class="badge plain">{show(node.kind)}</span> {node.protected && <span class="badge good">protected</span>}{" "}
    {!node.reachable && <span class="badge warn">no run reaches it</span>}
  </>
);

export const StepFacts = ({ node, overview }: { node: NodeAuthority; overview: Overview | undefined }) => (
  <section>
    <h2>
      What {showWhole(node.id)} may do <StepBadges node={node} />
    </h2>
    <dl class="facts">
      {(overview ? factsIn(overview, node) : factsOf(node)).map(([title, text]) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd class={text === NO_LIMIT ? "soft" : undefined}>{text}</dd>
        </div>
      ))}
    </dl>
  </section>
);

const ROWS_AT_ONCE = 50;

interface StepTableProps {
  nodes: NodeAuthority[];
  hrefOfStep: (id: string) => string;
}

export function StepTable({ nodes, hrefOfStep }: StepTableProps) {
  const [search, setSearch] = useState("");
  const [room, setRoom] = useState(ROWS_AT_ONCE);
  const ids = useMemo(() => nodes.map(({ id }) => id), [nodes]);
  const nameOf = useMemo(() => shortNames(ids, 100), [ids]);
  const wanted = search.trim().toLowerCase();
  const found = nodes.filter(({ id, tools }) => [id, ...tools].some((name) => name.toLowerCase().includes(wanted)));
  return (
    <section>
      <div class="heading">
        <h2>{plural(nodes.length, "step")}</h2>
        <label class="row">
          Find a step or tool
          <input type="search" value={search} onInput={({ currentTarget }) => setSearch(currentTarget.value)} />
        </label>
      </div>
      {found.length === 0 ? (
        <Empty>No step has that in its id or its tools. Try fewer letters.</Empty>
      ) : (
        <table class="steps">
          <thead>
            <tr>
              <th scope="col">Step</th>
              <th scope="col">Holds</th>
              <th scope="col">Is behind</th>
            </tr>
          </thead>
          <tbody>
            {found.slice(0, room).map((node) => (
              <tr key={node.id}>
                <th scope="row">
                  <a href={hrefOfStep(node.id)}>{nameOf(node.id)}</a> <StepBadges node={node} />
                </th>
                <td>{showAll(node.tools, 8) || <span class="soft">no tool</span>}</td>
                <td>{gatesText(node) || <span class="soft">no gate</span>}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {found.length > room && <Button onClick={() => setRoom(room * 2)}>Show more of the {found.length}</Button>}
    </section>
  );
}
