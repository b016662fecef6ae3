// The installed manual is whole. `.ci/package` runs this in the folder where the package is installed.
import assert from "node:assert/strict";
import { brokenLinks, pagesIn } from "../support/docs.js";

process.chdir("node_modules/patchgate");
assert.ok(pagesIn().length > 20);
assert.deepEqual(brokenLinks(), []);
