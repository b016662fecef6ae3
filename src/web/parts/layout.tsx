import type { ComponentChildren, ComponentProps } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { visible } from "../../util/text.js";
import { member } from "../../util/values.js";

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · patchgate`;
  }, [title]);
}

export function Heading({ children, title = children }: { children: string; title?: string }) {
  useTitle(title);
  return <h1>{children}</h1>;
}

/** In place of a list with nothing in it. It says what to do next. */
export const Empty = ({ children }: { children: ComponentChildren }) => <p class="empty">{children}</p>;

/** One that does not submit its form, as a plain `button` would. */
export const Button = (props: ComponentProps<"button">) => <button type="button" {...props} />;

interface Tab {
  title: string;
  href: string;
  isCurrent: boolean;
}

export const Tabs = ({ label, tabs }: { label: string; tabs: Tab[] }) => (
  <nav class="tabs" aria-label={label}>
    {tabs.map(({ title, href, isCurrent }) => (
      <a key={href} href={href} aria-current={isCurrent ? "page" : undefined}>
        {title}
      </a>
    ))}
  </nav>
);

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const When = ({ at }: { at: string }) => <time dateTime={at}>{TIME.format(new Date(at))}</time>;

/** Someone's own words, with their line breaks. */
export const Quotation = ({ children }: { children: string }) => (
  <blockquote>{children.split(/\r?\n/).map(visible).join("\n")}</blockquote>
);

/** A ref for an element that takes the focus as it appears, unless someone is typing. */
export function useFocusAtFirst<Element extends HTMLElement>() {
  const element = useRef<Element>(null);
  useLayoutEffect(() => {
    if (!(document.activeElement instanceof HTMLTextAreaElement)) element.current?.focus();
  }, []);
  return element;
}

/** Keys that act alone, wherever the focus is but in a field. None of them may decide anything. */
export function useKeys(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent) {
      const isInField = (event.target as HTMLElement).matches('textarea, select, input:not([type="checkbox"])');
      if (!isInField && !event.ctrlKey && !event.metaKey && !event.altKey) member(actions, event.key)?.();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [actions]);
}

/** A form's handler. The page's policy lets no form leave the page. */
export const submitting =
  (act: (fields: FormData) => void) =>
  (event: SubmitEvent & { currentTarget: HTMLFormElement }): void => {
    event.preventDefault();
    act(new FormData(event.currentTarget));
  };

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
      {isSlow && retry && <Button onClick={retry}>Try again</Button>}
    </p>
  );
}

export const FailureNotice = ({ doing, error, retry }: { doing: string; error: Error; retry?: () => void }) => (
  <div class="notice bad" role="alert">
    <p>
      <strong>Could not {doing}.</strong> {error.message}
    </p>
    {retry && <Button onClick={retry}>Try again</Button>}
  </div>
);

interface Loading<T> {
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

interface ListLoading<Item> extends Loading<{ items: Item[] }> {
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
      {({ items }) => (
        <>
          {items.length === 0 ? empty : <ul class="list">{items.map(children)}</ul>}
          {list.hasNextPage && <Button onClick={() => list.fetchNextPage()}>Show more</Button>}
        </>
      )}
    </Loaded>
  );
}
