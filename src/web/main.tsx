// `web/` is the review app. It shows what the service says, and holds no rules: even a report is rendered there.

import { QueryClientProvider, useQuery } from "@tanstack/preact-query";
import { type ComponentChildren, render } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { showAll } from "../util/text.js";
import { Activity } from "./activity.js";
import { type Address, address, hrefTo, numberIn, returnToPlace } from "./address.js";
import { Inbox, Proposals } from "./inbox/list.js";
import { queueIn } from "./inbox/queue.js";
import { Button, Empty, FailureNotice, Heading, Loaded } from "./parts/layout.js";
import { ProposalScreen } from "./proposal/screen.js";
import { loadVisitor, newQueryClient, SESSION_KEY, useMayPropose, useVisitor, VisitorContext } from "./service/api.js";
import { keepToken, token } from "./service/storage.js";
import { SignInScreen } from "./sign-in.js";
import { TrialScreen } from "./trial/screen.js";
import { Compare } from "./workflows/compare.js";
import { WorkflowFrame } from "./workflows/frame.js";
import { History } from "./workflows/history.js";
import { Workflows } from "./workflows/list.js";
import { Overview } from "./workflows/overview.js";
import { Rollback } from "./workflows/propose.js";
import { AddWorkflow, ProposeChange } from "./workflows/upload.js";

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

const NOT_FOR_VIEWERS = <Empty>Your token is a viewer's, so it can read and cannot propose.</Empty>;

function WorkflowScreen({ id, part, query }: { id: string; part: string | undefined; query: Address["query"] }) {
  const from = numberIn(query.from);
  const to = numberIn(query.to);
  const mayPropose = useMayPropose();
  return (
    <WorkflowFrame id={id} part={part}>
      {(workflow) => {
        if (!part) return <Overview workflow={workflow} revision={numberIn(query.revision)} step={query.step} />;
        if (part === "history") return <History workflow={workflow} tool={query.tool} />;
        if (part === "compare") return <Compare workflow={workflow} from={from} to={to} />;
        if (part === "propose") return mayPropose ? <ProposeChange workflow={workflow} /> : NOT_FOR_VIEWERS;
        if (part === "rollback" && to)
          return mayPropose ? <Rollback key={to} workflow={workflow} to={to} /> : NOT_FOR_VIEWERS;
        return <Empty>A workflow has no such screen. Choose one above.</Empty>;
      }}
    </WorkflowFrame>
  );
}

function StoreScreen({ path: [place, id, part], query }: Address) {
  const mayPropose = useMayPropose();
  switch (place) {
    case undefined:
      return <Inbox query={query} />;
    case "proposals":
      return id ? <ProposalScreen id={id} filter={queueIn(query)} /> : <Proposals query={query} />;
    case "workflows":
      return id ? <WorkflowScreen id={id} part={part} query={query} /> : <Workflows query={query} />;
    case "activity":
      return <Activity query={query} />;
    default:
      return (
        <>
          <Heading>Add a workflow</Heading>
          {mayPropose ? <AddWorkflow /> : NOT_FOR_VIEWERS}
        </>
      );
  }
}

const STORE_PLACES = [undefined, "proposals", "workflows", "activity", "add"];

/** Someone who must sign in does so at the address that they came for. */
function ScreenAt(address: Address) {
  const { caller, hasStore } = useVisitor();
  const [place] = address.path;
  if (place === "sign-in") return <SignInScreen leadsTo={hrefTo(address.query.back === "try" ? ["try"] : [])} />;
  if (place === "try" || (place === undefined && !hasStore)) return <TrialScreen />;
  if (!STORE_PLACES.includes(place)) return <Nowhere />;
  if (!hasStore) return <NoStore />;
  return caller ? <StoreScreen {...address} /> : <SignInScreen />;
}

/** Each screen gets a new one, which takes the focus so that the keyboard starts from there. */
function Main({ children }: { children: ComponentChildren }) {
  const main = useRef<HTMLElement>(null);
  const [fault, clearFault] = useErrorBoundary();
  useLayoutEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, []);
  useLayoutEffect(returnToPlace, [address.value]);
  return (
    <main ref={main} tabIndex={-1}>
      {fault ? <FailureNotice doing="show this screen" error={fault} retry={clearFault} /> : children}
    </main>
  );
}

function Visit() {
  const visitor = useQuery({ queryKey: SESSION_KEY, queryFn: ({ signal }) => loadVisitor(signal) });
  if (!visitor.data) {
    return (
      <Main>
        <h1>patchgate</h1>
        <Loaded query={visitor} doing="start" />
      </Main>
    );
  }
  return (
    <VisitorContext.Provider value={visitor.data}>
      <TopBar />
      <Main key={JSON.stringify(address.value.path)}>
        <ScreenAt {...address.value} />
      </Main>
    </VisitorContext.Provider>
  );
}

function WithToken() {
  const [client] = useState(newQueryClient);
  return (
    <QueryClientProvider client={client}>
      <Visit />
    </QueryClientProvider>
  );
}

const App = () => <WithToken key={token.value ?? ""} />;

const PLACES = [
  { title: "Inbox", path: [], covers: ["", "proposals"] },
  { title: "Workflows", path: ["workflows"], covers: ["workflows", "add"] },
  { title: "Activity", path: ["activity"], covers: ["activity"] },
  { title: "Try a change", path: ["try"], covers: ["try"] },
];

function Account() {
  const { caller, takesTokens } = useVisitor();
  const back = address.value.path[0] === "try" ? "try" : undefined;
  const signOut = <Button onClick={() => keepToken(undefined)}>Sign out</Button>;
  // Someone whose token has stopped working must still be able to take their work off this browser.
  if (!caller && token.value) return signOut;
  if (!caller) return takesTokens ? <a href={hrefTo(["sign-in"], { back })}>Sign in</a> : null;
  return (
    <>
      <span class="who">
        <strong>{caller.name}</strong> <span class="badge plain">{caller.role}</span>
        {caller.workflows && <span class="soft"> of {showAll(caller.workflows)}</span>}
      </span>
      {signOut}
    </>
  );
}

function TopBar() {
  const [here = ""] = address.value.path;
  const { hasStore } = useVisitor();
  return (
    <header class="top">
      <a class="brand" href={hrefTo([])}>
        patchgate
      </a>
      {hasStore && (
        <nav aria-label="Main">
          {PLACES.map(({ title, path, covers }) => (
            <a key={title} href={hrefTo(path)} aria-current={covers.includes(here) ? "page" : undefined}>
              {title}
            </a>
          ))}
        </nav>
      )}
      <div class="account">
        <Account />
      </div>
    </header>
  );
}

render(<App />, document.getElementById("app") ?? document.body);
