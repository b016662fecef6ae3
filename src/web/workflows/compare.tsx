import type { StoredWorkflow } from "../../schema/proposals.js";
import { goTo, hrefTo } from "../address.js";
import { Empty, submitting } from "../parts/layout.js";
import { Difference } from "./difference.js";

interface CompareProps {
  workflow: StoredWorkflow;
  from?: number;
  to?: number;
}

export function Compare({ workflow: { id, revision }, to = revision, from = Math.max(to - 1, 1) }: CompareProps) {
  if (revision === 1) return <Empty>There is only one revision. Come back when a change to it has been applied.</Empty>;
  const compare = (fields: FormData) =>
    goTo(hrefTo(["workflows", id, "compare"], { from: String(fields.get("from")), to: String(fields.get("to")) }));
  return (
    <>
      <form key={`${from} ${to}`} class="row filter" onSubmit={submitting(compare)}>
        <label class="row">
          From revision <input name="from" type="number" min={1} max={revision} required defaultValue={from} />
        </label>
        <label class="row">
          to <input name="to" type="number" min={1} max={revision} required defaultValue={to} />
        </label>
        <button type="submit">Compare</button>
      </form>
      <Difference id={id} from={from} to={to} />
    </>
  );
}
