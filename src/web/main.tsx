// `web/` is the review app. It shows what the service says, and holds no rules: even a report is rendered there.

import { QueryClientProvider, useQuery } from "@tanstack/preact-query";
import { type ComponentChildren, render } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { showAll } from "../util/text.js";
import { address, hrefTo, scrollToPlace } from "./address.js";
import { Button, FailureNotice, Loaded } from "./parts/layout.js";
import { ScreenAt } from "./screens.js";
import { loadVisitor, newQueryClient, SESSION_KEY, useVisitor, VisitorContext } from "./service/api.js";
import { keepToken, token } from "./service/storage.js";

/** Each screen gets a new one, which takes the focus so that the keyboard starts from there. */
function Main({ children }: { children: ComponentChildren }) {
  const main = useRef<HTMLElement>(null);
  const [fault, clearFault] = useErrorBoundary();
  useLayoutEffect(() => {
    scrollToPlace();
    main.current?.focus({ preventScroll: true });
  }, []);
  return (
    <main ref={main} tabIndex={-1}>
      {fault ? <FailureNotice doing="show this screen" error={fault} retry={clearFault} /> : children}
    </main>
  );
}

function Visit() {
  const visitor = useQuery({ queryKey: SESSION_KEY, queryFn: ({ signal }) => loadVisitor({ signal }) });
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
  { title: "Try a change", path: ["try"], covers: ["try"] },
];

function Account() {
  const { caller, takesTokens } = useVisitor();
  const back = address.value.path[0] === "try" ? "try" : undefined;
  if (!caller) return takesTokens ? <a href={hrefTo(["sign-in"], { back })}>Sign in</a> : null;
  return (
    <>
      <span class="who">
        <strong>{caller.name}</strong> <span class="badge plain">{caller.role}</span>
        {caller.workflows && <span class="soft"> of {showAll(caller.workflows)}</span>}
      </span>
      <Button onClick={() => keepToken(undefined)}>Sign out</Button>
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
