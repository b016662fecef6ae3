// What a person types to go with an action. It outlives a reload, a look at another screen, and an action that fails.

import { useMutation } from "@tanstack/preact-query";
import type { Ref } from "preact";
import { omit } from "../../util/values.js";
import { problemIn } from "../service/api.js";
import { keptInTab } from "../service/storage.js";
import { Quotation } from "./layout.js";

export interface TypedReason {
  text: string;
  /** What it was last sent with, such as "approval". */
  sentWith?: string;
  /** The service said no to that. After any other failure, it may have been done. */
  isRefused?: boolean;
}

/** By what each is for, such as a proposal's id. */
const { kept: reasons } = keptInTab<Record<string, TypedReason>>("typed", {});

export const reasonFor = (key: string): TypedReason => reasons.value[key] ?? { text: "" };

function amend(key: string, change: Partial<TypedReason>): void {
  reasons.value = { ...reasons.value, [key]: { ...reasonFor(key), ...change } };
}

export function forgetReason(key: string): void {
  reasons.value = omit(reasons.value, key);
}

/** `mutate` takes the action's name, as a noun. The reason is forgotten only once the action is done. */
export function useActionWithReason<Action extends string, Result>(
  key: string,
  act: (action: Action, reason: string) => Promise<Result>,
) {
  return useMutation({
    mutationFn(action: Action) {
      amend(key, { sentWith: action, isRefused: false });
      return act(action, reasonFor(key).text.trim());
    },
    onSuccess: () => forgetReason(key),
    onError(error) {
      // Its owner may have signed out meanwhile.
      if (key in reasons.value) amend(key, { isRefused: (problemIn(error)?.status ?? 500) < 500 });
    },
  });
}

interface FieldProps {
  of: string;
  /** For a field that can stand beside another. */
  id?: string;
  label?: string;
  help?: string;
  /** It is needed, and was left empty. */
  isMissing?: boolean;
  required?: boolean;
  box?: Ref<HTMLTextAreaElement>;
}

export const ReasonField = ({
  of,
  id = "reason",
  label = "Reason",
  help,
  isMissing = false,
  required,
  box,
}: FieldProps) => (
  <>
    <label for={id}>{label}</label>
    <textarea
      id={id}
      ref={box}
      rows={2}
      required={required}
      value={reasonFor(of).text}
      aria-invalid={isMissing}
      aria-describedby={help && "reason-help"}
      onInput={({ currentTarget }) => amend(of, { text: currentTarget.value })}
    />
    {help && (
      <p id="reason-help" class={isMissing ? "mistake" : "soft"}>
        {help}
      </p>
    )}
  </>
);

/** For someone whose token has stopped working. */
export const UnsentReasons = () => (
  <>
    {Object.entries(reasons.value)
      .filter(([, { text, isRefused }]) => isRefused || text.trim() !== "")
      .map(([key, { text, sentWith, isRefused }]) => (
        <div key={key} class="notice bad" role="alert">
          <div>
            {isRefused && <strong>Your {sentWith} did not count. </strong>}
            {text.trim() !== "" && (
              <>
                What you typed is kept for when you sign in again under the same name:
                <Quotation>{text}</Quotation>
              </>
            )}
          </div>
        </div>
      ))}
  </>
);
