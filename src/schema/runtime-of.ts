// Tells whose a document is. The build reads this too, so that the validators choose a schema by the same keys.

import type { RuntimeFiles, WorkflowDocument } from "./document.js";

/** Either makes a document a Harn bundle, whatever else it has. So a bundle cannot pass for another runtime's files. */
export const BUNDLE_KEYS = ["schema_version", "workflow"];
export const RUNTIME_FILES_KEYS = ["runtime", "files"];

export const isRuntimeFiles = (document: object): document is RuntimeFiles =>
  !BUNDLE_KEYS.some((key) => key in document) && RUNTIME_FILES_KEYS.some((key) => key in document);

export const runtimeOf = (document: WorkflowDocument): string => (isRuntimeFiles(document) ? document.runtime : "harn");
