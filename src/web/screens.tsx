import { type Address, hrefTo, numberIn } from "./address.js";
import { Inbox, Proposals } from "./inbox.js";
import { Empty, Heading } from "./parts/layout.js";
import { ProposalScreen } from "./proposal/screen.js";
import { useVisitor } from "./service/api.js";
import { SignInScreen } from "./sign-in.js";
import { TrialScreen } from "./trial/screen.js";
import { AddWorkflow } from "./workflows/add.js";
import { Compare, Rollback } from "./workflows/compare.js";
import { History } from "./workflows/history.js";
import { WorkflowFrame, Workflows } from "./workflows/list.js";
import { Overview } from "./workflows/overview.js";

const Nowhere = () => (
  <>
    <Heading>There is no such screen</Heading>
    <Empty>
      Check the address, or <a href={hrefTo([])}>go to the start</a>.
    </Empty>
  </>
);

const NoStore = () => (
  <>
    <Heading>This service has no store</Heading>
    <Empty>
      Proposals and workflows need one: start the service with <code>--store FOLDER</code>. Without, you can{" "}
      <a href={hrefTo(["try"])}>try a change</a>.
    </Empty>
  </>
);

function WorkflowScreen({ id, part, query }: { id: string; part: string | undefined; query: Address["query"] }) {
  const from = numberIn(query.from);
  const to = numberIn(query.to);
  return (
    <WorkflowFrame id={id} part={part}>
      {(workflow) => {
        if (!part) return <Overview workflow={workflow} revision={numberIn(query.revision)} step={query.step} />;
        if (part === "history") return <History workflow={workflow} tool={query.tool} />;
        if (part === "compare") return <Compare workflow={workflow} from={from} to={to} />;
        if (part === "rollback" && to) return <Rollback workflow={workflow} to={to} />;
        return <Empty>A workflow has no such screen. Choose one above.</Empty>;
      }}
    </WorkflowFrame>
  );
}

function StoreScreen({ path: [place, id, part], query }: Address) {
  switch (place) {
    case undefined:
      return <Inbox />;
    case "proposals":
      return id ? <ProposalScreen id={id} /> : <Proposals status={query.status} workflow={query.workflow} />;
    case "workflows":
      return id ? <WorkflowScreen id={id} part={part} query={query} /> : <Workflows />;
    default:
      return <AddWorkflow />;
  }
}

const STORE_PLACES = [undefined, "proposals", "workflows", "add"];

/** Someone who must sign in does so at the address that they came for. */
export function ScreenAt(address: Address) {
  const { caller, hasStore } = useVisitor();
  const [place] = address.path;
  if (place === "sign-in") return <SignInScreen leadsTo={hrefTo(address.query.back === "try" ? ["try"] : [])} />;
  if (place === "try" || (place === undefined && !hasStore)) return <TrialScreen />;
  if (!STORE_PLACES.includes(place)) return <Nowhere />;
  if (!hasStore) return <NoStore />;
  return caller ? <StoreScreen {...address} /> : <SignInScreen />;
}
