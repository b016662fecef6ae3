import { isCutWhenShown } from "../support/words.js";

/**
 * Some released identities hold a phrase with ids in it, as a sentence showed them. Those phrases are frozen: reword
 * the sentence beside them, and leave them be. Where an id was cut short, the ids are added whole.
 */
export const withWholeIds = (identity: unknown[], ...ids: string[]): unknown[] =>
  ids.some(isCutWhenShown) ? [...identity, ids] : identity;
