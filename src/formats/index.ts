// The list of formats.

import type { Bundle } from "../schema/bundle.js";
import type { Format } from "./format.js";
import { harn } from "./harn/index.js";

const FORMATS: Format<Bundle>[] = [harn];

/** What no format recognizes is taken for a Harn bundle, whose validation then says what it lacks. */
export const formatFor = (document: Bundle): Format<Bundle> =>
  FORMATS.find((each) => each.recognizes(document)) ?? harn;

export const idOf = (document: Bundle): string | undefined => formatFor(document).idOf(document);
