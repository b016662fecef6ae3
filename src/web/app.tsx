import { QueryClientProvider, useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { address } from "./address.js";
import { FailureNotice, Loaded } from "./parts/loading.js";
import { ScreenAt } from "./screens.js";
import { scrollToPlace } from "./scrolling.js";
import { newQueryClient, SESSION_KEY } from "./service/queries.js";
import { loadVisitor, VisitorContext } from "./service/session.js";
import { token } from "./service/storage.js";
import { TopBar } from "./top-bar.js";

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

export const App = () => <WithToken key={token.value ?? ""} />;
