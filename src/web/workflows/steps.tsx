import { useMemo } from "preact/hooks";
import type { Profile, StepProfile, Trait } from "../../formats/profile.js";
import { overviewSections } from "../../report/render/overview.js";
import { MOST_IN_A_LINE } from "../../report/render/phrases.js";
import { joined, plural, shortNames, show, showAlone, showWhole } from "../../util/text.js";
import { Button, Empty } from "../parts/layout.js";
import { keptInTab } from "../service/storage.js";

const LINES_UNFOLDED = 12;

function Code({ text }: { text: string }) {
  const lines = text.split("\n").length;
  return (
    <details open={lines <= LINES_UNFOLDED}>
      <summary>{plural(lines, "line")}</summary>
      <pre>{text}</pre>
    </details>
  );
}

const Traits = ({ traits }: { traits: Trait[] }) => (
  <dl class="facts">
    {traits.map(({ title, lines, isWarning, isCode }) => (
      <div key={title} class={isWarning ? "warning" : undefined}>
        <dt>{title}</dt>
        <dd>{lines.map((line) => (isCode ? <Code key={line} text={line} /> : <p key={line}>{line}</p>))}</dd>
      </div>
    ))}
  </dl>
);

const StepBadges = ({ step }: { step: StepProfile }) => (
  <>
    <span class="badge plain">{show(step.kind)}</span> {step.isProtected && <span class="badge good">protected</span>}{" "}
    {!step.isReached && <span class="badge warn">never runs</span>}
  </>
);

export const StepFacts = ({ step }: { step: StepProfile }) => (
  <section class="step-facts">
    <h2>
      What {showWhole(step.id)} may do <StepBadges step={step} />
    </h2>
    <Traits traits={step.traits} />
  </section>
);

export function WorkflowFacts({ traits, overview }: Pick<Profile, "traits" | "overview">) {
  const sections = overview ? overviewSections(overview, MOST_IN_A_LINE) : [];
  return (
    <section class="workflow-facts">
      <h2>For the whole workflow</h2>
      <Traits traits={[...sections.map(([title, lines]) => ({ title, lines })), ...traits]} />
    </section>
  );
}

const ROWS_AT_ONCE = 50;

/** How the last table was left, so that Back finds the same rows. */
const { kept: lastTable } = keptInTab("steps", { workflow: "", search: "", room: ROWS_AT_ONCE });

const toolsText = ({ tools }: StepProfile) =>
  joined(
    tools.map(({ name, note }) => (note ? `${show(name)} (${note})` : show(name))),
    8,
  );

interface StepTableProps extends Pick<Profile, "steps" | "noun"> {
  workflow: string;
  hrefOfStep: (id: string) => string;
}

export function StepTable({ workflow, steps, noun, hrefOfStep }: StepTableProps) {
  const table = lastTable.value.workflow === workflow ? lastTable.value : { workflow, search: "", room: ROWS_AT_ONCE };
  const { search, room } = table;
  const change = (some: Partial<typeof table>) => {
    lastTable.value = { ...table, ...some };
  };
  const nameOf = useMemo(
    () =>
      shortNames(
        steps.map(({ id }) => id),
        100,
        showAlone,
      ),
    [steps],
  );
  const wanted = search.trim().toLowerCase();
  const found = steps.filter(({ id, tools }) =>
    [id, ...tools.map(({ name }) => name)].some((name) => name.toLowerCase().includes(wanted)),
  );
  return (
    <section>
      <div class="heading">
        <h2>{plural(steps.length, noun)}</h2>
        <label class="row">
          Find a {noun} or tool
          <input
            type="search"
            value={search}
            onInput={({ currentTarget }) => change({ search: currentTarget.value })}
          />
        </label>
      </div>
      {found.length === 0 ? (
        <Empty>No {noun} has that in its name or its tools. Try fewer letters.</Empty>
      ) : (
        <table class="steps">
          <thead>
            <tr>
              <th scope="col">Name</th>
              <th scope="col">Tools</th>
              <th scope="col">Waits for</th>
            </tr>
          </thead>
          <tbody>
            {found.slice(0, room).map((step) => (
              <tr key={step.id}>
                <th scope="row">
                  <a href={hrefOfStep(step.id)}>{nameOf(step.id)}</a> <StepBadges step={step} />
                </th>
                <td>{toolsText(step) || <span class="soft">no tool</span>}</td>
                <td>{step.waitsFor ?? <span class="soft">no approval</span>}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {found.length > room && (
        <Button onClick={() => change({ room: room * 2 })}>Show more of the {found.length}</Button>
      )}
    </section>
  );
}
