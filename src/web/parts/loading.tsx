import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

const SLOW_MS = 5000;

export function Waiting({ label, retry }: { label: string; retry?: () => void }) {
  const [isSlow, setIsSlow] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setIsSlow(true), SLOW_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <p class="waiting" role="status">
      {label} {isSlow && "The service has not answered yet. "}
      {isSlow && retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </p>
  );
}

export const FailureNotice = ({ doing, error, retry }: { doing: string; error: Error; retry?: () => void }) => (
  <div class="notice bad" role="alert">
    <p>
      <strong>Could not {doing}.</strong> {error.message}
    </p>
    {retry && (
      <button type="button" onClick={retry}>
        Try again
      </button>
    )}
  </div>
);

export interface Loading<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
}

interface LoadedProps<T> {
  query: Loading<T>;
  /** What ends "Could not …". */
  doing: string;
  children?: (data: T) => ComponentChildren;
}

/** When a refresh fails, the last answer stays, and is said to be old. */
export function Loaded<T>({ query: { data, error, refetch }, doing, children }: LoadedProps<T>) {
  const failed = data === undefined ? doing : "refresh this, so it may be out of date";
  return (
    <>
      {error && <FailureNotice doing={failed} error={error} retry={() => refetch()} />}
      {data === undefined ? !error && <Waiting label="Loading…" /> : children?.(data)}
    </>
  );
}

interface ListLoading<Item> extends Loading<Item[]> {
  hasNextPage: boolean;
  fetchNextPage: () => unknown;
}

interface PagedListProps<Item> {
  list: ListLoading<Item>;
  doing: string;
  empty: ComponentChildren;
  children: (item: Item) => ComponentChildren;
}

export function PagedList<Item>({ list, doing, empty, children }: PagedListProps<Item>) {
  return (
    <Loaded query={list} doing={doing}>
      {(items) => (
        <>
          {items.length === 0 ? empty : <ul class="list">{items.map(children)}</ul>}
          {list.hasNextPage && (
            <button type="button" onClick={() => list.fetchNextPage()}>
              Show more
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}
