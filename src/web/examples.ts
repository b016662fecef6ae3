import verifier from "../../fixtures/patches/release/accepted-add-verifier.json" with { type: "json" };
import tidy from "../../fixtures/patches/release/widened-forgotten-limits.json" with { type: "json" };
import lint from "../../fixtures/patches/release/widened-new-tool.json" with { type: "json" };
import bypass from "../../fixtures/patches/release/widened-skip-approval.json" with { type: "json" };
import bundle from "../../fixtures/release.bundle.json" with { type: "json" };
import ceiling from "../../fixtures/release.ceiling.json" with { type: "json" };

export const EXAMPLES: Record<string, { bundle: object; change: object; ceiling?: object }> = {
  "Harmless verifier": { bundle, change: verifier },
  "Skipped approval": { bundle, change: bypass },
  "Forgotten limits": { bundle, change: tidy },
  "Allowed by a ceiling": { bundle, change: lint, ceiling },
};
