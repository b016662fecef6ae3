import verifier from "../../../fixtures/patches/release/accepted-add-verifier.json" with { type: "json" };
import tidy from "../../../fixtures/patches/release/widened-forgotten-limits.json" with { type: "json" };
import lint from "../../../fixtures/patches/release/widened-new-tool.json" with { type: "json" };
import bypass from "../../../fixtures/patches/release/widened-skip-approval.json" with { type: "json" };
import bundle from "../../../fixtures/release.bundle.json" with { type: "json" };
import ceiling from "../../../fixtures/release.ceiling.json" with { type: "json" };
import type { BoxTexts } from "./draft.js";

const typed = (value?: object) => ({ name: "", text: value ? `${JSON.stringify(value, null, 2)}\n` : "" });

const example = (change: object, parent?: object): BoxTexts => ({
  bundle: typed(bundle),
  change: typed(change),
  ceiling: typed(parent),
});

export const EXAMPLES: Record<string, BoxTexts> = {
  "Harmless verifier": example(verifier),
  "Skipped approval": example(bypass),
  "Forgotten limits": example(tidy),
  "Allowed by a ceiling": example(lint, ceiling),
};
