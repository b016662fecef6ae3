import { useMemo, useState } from "preact/hooks";
import { gatesText } from "../../render/bundle-phrases.js";
import { shortNames } from "../../render/short-names.js";
import type { NodeAuthority } from "../../schema/findings.js";
import { plural, showAll } from "../../support/words.js";
import { Empty } from "../parts/layout.js";
import { StepBadges } from "./step-facts.js";

const ROWS_AT_ONCE = 50;

interface StepTableProps {
  nodes: NodeAuthority[];
  hrefOfStep: (id: string) => string;
}

export function StepTable({ nodes, hrefOfStep }: StepTableProps) {
  const [search, setSearch] = useState("");
  const [room, setRoom] = useState(ROWS_AT_ONCE);
  const nameOf = useMemo(
    () =>
      shortNames(
        nodes.map(({ id }) => id),
        100,
      ),
    [nodes],
  );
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
      {found.length > room && (
        <button type="button" onClick={() => setRoom(room * 2)}>
          Show more of the {found.length}
        </button>
      )}
    </section>
  );
}
