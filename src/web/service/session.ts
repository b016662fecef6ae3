import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Session } from "../../server/trial.js";
import { tokenIn } from "../address.js";
import { type Asking, ask, notOurAnswer, problemIn, RequestFailure, TOKEN_REFUSED } from "./api.js";
import { keepToken } from "./storage.js";

interface Visitor extends Session {
  /** The service tells nothing, and judges nothing, without a token. */
  isLockedOut?: boolean;
}

const LOCKED_OUT: Visitor = { caller: null, hasStore: true, takesTokens: true, isLockedOut: true };

export async function loadVisitor(asking: Asking): Promise<Visitor> {
  const visitor = await ask<Session>("page/session", asking).catch((error) => {
    if (problemIn(error)?.code === "unauthorized") return LOCKED_OUT;
    throw error;
  });
  if (visitor.hasStore === undefined) throw notOurAnswer();
  return visitor;
}

export const VisitorContext = createContext(LOCKED_OUT);

export const useVisitor = (): Visitor => useContext(VisitorContext);

/** It only decides what is offered. The service refuses whatever a role may not do. */
export const useIsReviewer = (): boolean => useVisitor().caller?.role === "reviewer";

const FITS_A_HEADER = /^[\x20-\x7e\xa0-\xff]+$/;

/** A token is kept only once the service has accepted it, so a bad link signs nobody out. */
export async function signIn(pasted: string): Promise<void> {
  const token = tokenIn(pasted.trim()) ?? pasted.trim();
  if (!FITS_A_HEADER.test(token) || !(await loadVisitor({ token })).caller) throw new RequestFailure(TOKEN_REFUSED);
  keepToken(token);
}
