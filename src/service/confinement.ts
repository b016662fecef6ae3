import { type InputFormat, type Inputs, read } from "../input/read.js";
import type { Settings } from "../report/settings.js";
import type { Bundle } from "../schema/bundle.js";
import { problem } from "../support/problem.js";
import { show } from "../support/words.js";

/** A bundle's id picks what the config says of it, so a made-up bundle would show another workflow's protected steps. */
export function refuseOtherWorkflows(bundles: (Bundle | undefined)[], { confinedTo }: Settings): void {
  const other = confinedTo && bundles.find((bundle) => bundle?.id && !confinedTo.includes(bundle.id));
  if (other) throw problem("not_found", `This token is for other workflows than ${show(other.id)}.`);
}

/** A request that brings its own bundles, if the caller may ask about them. */
export function readRequest<Format extends InputFormat>(
  format: Format,
  body: Uint8Array,
  settings: Settings,
): Inputs[Format] {
  const request = read(format, body, settings.limits);
  const { bundle, before, after } = request as Partial<Record<"bundle" | "before" | "after", Bundle>>;
  refuseOtherWorkflows([bundle, before, after], settings);
  return request;
}
