import { type PatchgateError, problem } from "../support/problem.js";
import { show } from "../support/words.js";

export const noSuchWorkflow = (id: string): PatchgateError =>
  problem("not_found", `There is no workflow ${show(id)}. A workflow is there once its first bundle is approved.`);

export const noSuchRevision = (workflow: string, revision: number): PatchgateError =>
  problem("not_found", `${show(workflow)} has no revision ${revision}.`);
