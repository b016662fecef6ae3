import { QueryClientProvider, useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { address } from "./address.js";
import { FailureNotice, Loaded } from "./parts/loading.js";
import { ScreenAt } from "./screens.js";
import { newQueryClient, SESSION_KEY } from "./service/queries.js";
import { loadVisitor, VisitorContext } from "./service/session.js";
import { token } from "./service/storage.js";
import { TopBar } from "./top-bar.js";

/** What a browser does by itself between pages: a new one starts at its top, and Back returns to the old place. */
function Main({ children }: { children: ComponentChildren }) {
  const main = useRef<HTMLElement>(null);
  const [fault, clearFault] = useErrorBoundary();
  useLayoutEffect(() => {
    if (history.state === null) scrollTo(0, 0);
    history.replaceState("visited", "");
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

export const App = () => <WithToken key={token.value ?? ""} />;
