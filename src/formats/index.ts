// The list of formats.

import type { WorkflowDocument } from "../schema/document.js";
import { runtimeOf } from "../schema/runtime-of.js";
import type { Format } from "./format.js";
import { harn } from "./harn/index.js";
import { importedFormat } from "./imported/index.js";
import { n8n } from "./n8n/index.js";
import { RUNTIMES } from "./runtimes.js";
import type { Origin } from "./settings.js";

export { importOf } from "./imported/translate.js";

const FORMATS: Format<WorkflowDocument>[] = [harn, n8n, ...RUNTIMES.map(importedFormat)];

/** The schema admits no document of a runtime that has no format. */
export const formatOfRuntime = (runtime: string): Format<WorkflowDocument> =>
  FORMATS.find((format) => format.runtime === runtime) as Format<WorkflowDocument>;

export const formatFor = (document: WorkflowDocument): Format<WorkflowDocument> => formatOfRuntime(runtimeOf(document));

export const idOf = (document: WorkflowDocument, origin?: Origin): string | undefined =>
  formatFor(document).idOf(document, origin);
