// A list's filters are part of its address, so that a filtered list can be reloaded or sent to a colleague.

import { useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { WorkflowItem } from "../../schema/proposals.js";
import { sortedUnique } from "../../util/collections.js";
import { shorten, show, showAlone } from "../../util/text.js";
import { address, goTo, hrefTo } from "../address.js";
import { wholeList } from "../service/api.js";

function filterBy(name: string, value: string): void {
  const { path, query } = address.value;
  const entries = Object.entries({ ...query, [name]: value.trim() });
  // In one order, so that one list has one address.
  goTo(hrefTo(path, Object.fromEntries(entries.sort(([one], [other]) => (one < other ? -1 : 1)))));
}

export function Filters({ children }: { children: ComponentChildren }) {
  const { path, query } = address.value;
  return (
    <search class="filters">
      {children}
      {Object.values(query).some(Boolean) && <a href={hrefTo(path)}>Clear the filters</a>}
    </search>
  );
}

interface FilterProps {
  name: string;
  label: string;
}

interface ChoiceProps extends FilterProps {
  choices: [value: string, words: string][];
  /** The words for no choice. */
  unset?: string;
}

export const ChoiceFilter = ({ name, label, choices, unset = "Any" }: ChoiceProps) => (
  <div>
    <label for={name}>{label}</label>
    <select
      id={name}
      value={address.value.query[name] ?? ""}
      onChange={({ currentTarget }) => filterBy(name, currentTarget.value)}
    >
      <option value="">{unset}</option>
      {choices.map(([value, words]) => (
        <option key={value} value={value}>
          {words}
        </option>
      ))}
    </select>
  </div>
);

interface TypedProps extends FilterProps {
  type?: "search" | "date";
  suggestions?: string[];
}

/** It filters on Enter, on a choice, or once it is left. */
export function TypedFilter({ name, label, type = "search", suggestions = [] }: TypedProps) {
  const asked = address.value.query[name] ?? "";
  const [text, setText] = useState(asked);
  useLayoutEffect(() => setText(asked), [asked]);
  return (
    <div>
      <label for={name}>{label}</label>
      <input
        id={name}
        type={type}
        list={`${name}-suggestions`}
        placeholder="Any"
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onChange={({ currentTarget }) => filterBy(name, currentTarget.value)}
      />
      <datalist id={`${name}-suggestions`}>
        {sortedUnique(suggestions).map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </div>
  );
}

type Names = Map<string, string | null>;

/** The name of each workflow that is not retired, by its id. A list reads well enough without, so a failure is not told. */
export function useWorkflowNames(): Names {
  const { data = [] } = useQuery({
    queryKey: ["names"],
    queryFn: ({ signal }) => wholeList<WorkflowItem>("v1/workflows", {}, signal),
    gcTime: Number.POSITIVE_INFINITY,
  });
  return new Map(data.map(({ id, name }) => [id, name]));
}

/** `listed` has those of the list's own rows, since a workflow that is new or retired is in no other. */
export function WorkflowFilter({ listed }: { listed: [id: string, name: string | null][] }) {
  const { workflow } = address.value.query;
  const names: Names = new Map([...(workflow ? [[workflow, null] as const] : []), ...listed, ...useWorkflowNames()]);
  const choices = [...names].map(([id, name]): [string, string] => [
    id,
    name ? `${showAlone(name)} (${show(id)})` : show(id),
  ]);
  choices.sort(([, one], [, other]) => one.localeCompare(other));
  return <ChoiceFilter name="workflow" label="Workflow" choices={choices} />;
}

const LONGEST_NAME = 60;

/** An agent can choose the name, so the id always stands beside it. */
export const WorkflowName = ({ id, name }: { id: string; name?: string | null }) =>
  name && name !== id ? (
    <>
      <strong>{showAlone(shorten(name, LONGEST_NAME))}</strong> <span class="id">({show(id)})</span>
    </>
  ) : (
    <strong>{show(id)}</strong>
  );
