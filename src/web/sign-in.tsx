import { useMutation, useQueryClient } from "@tanstack/preact-query";
import { useEffect, useState } from "preact/hooks";
import { hrefTo, linkedToken } from "./address.js";
import { FailureNotice, Heading, submitting, Waiting } from "./parts/layout.js";
import { UnsentReasons } from "./parts/reason.js";
import { SESSION_KEY, signIn, useVisitor } from "./service/api.js";
import { token } from "./service/storage.js";

export function SignInForm({ leadsTo }: { leadsTo?: string }) {
  const [text, setText] = useState("");
  const client = useQueryClient();
  const { caller } = useVisitor();
  const { mutate, isPending, isIdle, error } = useMutation({
    mutationFn: signIn,
    onSuccess() {
      if (leadsTo) location.replace(leadsTo);
      void client.invalidateQueries({ queryKey: SESSION_KEY });
    },
  });
  const linked = linkedToken.value;
  useEffect(() => {
    if (linked === undefined) return;
    linkedToken.value = undefined;
    setText(linked);
    mutate(linked);
  }, [linked, mutate]);

  return (
    <form class="sign-in" onSubmit={submitting(() => mutate(text))}>
      {isIdle && token.value && !caller && (
        <p class="notice warn" role="status">
          The service no longer accepts the token that you signed in with. It may have been revoked.
        </p>
      )}
      {token.value && !caller && <UnsentReasons />}
      <label for="token">Token</label>
      <div class="row">
        <input
          id="token"
          type="password"
          autocomplete="off"
          required
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button type="submit" class="primary">
          Sign in
        </button>
      </div>
      {isPending && <Waiting label="Signing in…" />}
      {error && <FailureNotice doing="sign in" error={error} />}
    </form>
  );
}

export function SignInScreen({ leadsTo }: { leadsTo?: string }) {
  const { isLockedOut, hasStore } = useVisitor();
  return (
    <div class="narrow">
      <Heading>Sign in</Heading>
      <p>Paste your token. This browser keeps it until you sign out.</p>
      <SignInForm leadsTo={leadsTo} />
      <p class="soft">
        Whoever runs the service can give you one.{" "}
        {hasStore && !isLockedOut ? (
          <>
            After <code>npm start</code>, the first is in <code>.patchgate/reviewer.token</code>.
          </>
        ) : (
          <>
            It may be the value of <code>PATCHGATE_REVIEWER_TOKEN</code>.
          </>
        )}
      </p>
      {!isLockedOut && (
        <p class="soft">
          You need none to <a href={hrefTo(["try"])}>try a change</a>.
        </p>
      )}
    </div>
  );
}
