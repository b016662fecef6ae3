import { showAll } from "../support/words.js";
import { address, hrefTo } from "./address.js";
import { useVisitor } from "./service/session.js";
import { keepToken } from "./service/storage.js";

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
      <button type="button" onClick={() => keepToken(undefined)}>
        Sign out
      </button>
    </>
  );
}

export function TopBar() {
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
