import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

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

/** A form's handler. The page's policy lets no form leave the page. */
export const submitting =
  (act: (fields: FormData) => void) =>
  (event: SubmitEvent & { currentTarget: HTMLFormElement }): void => {
    event.preventDefault();
    act(new FormData(event.currentTarget));
  };
