import { validate } from "../bundle/validate.js";
import { parseJson } from "../input/json/parse.js";
import { parseToml } from "../input/toml/parse.js";
import { YamlFile } from "../input/yaml/file.js";
import { stringifyAsWritten } from "../json/spelling.js";
import { BundleModel } from "../model/bundle.js";
import type { Bundle } from "../schema/bundle.js";
import type { Imported } from "../schema/bundle-reports.js";
import type { RuntimeFiles } from "../schema/requests.js";
import { spend, spendOnText, withBudget } from "../support/budget.js";
import { COST } from "../support/costs.js";
import type { Limits } from "../support/limits.js";
import { pointerTo } from "../support/pointer.js";
import { fault, faultsOf, malformed } from "../support/problem.js";
import { isObject, member } from "../support/values.js";
import { showAsSpelt } from "../support/words.js";
import type { Syntax } from "./descriptor.js";
import { descriptorOf } from "./registry.js";
import { Section } from "./section.js";
import { Translation } from "./translation.js";

const parseYaml = (text: string, limits: Limits) => new YamlFile(text, limits, { merges: false }).toJson() ?? {};

const PARSERS: Record<Syntax, (text: string, limits: Limits) => unknown> = {
  json: parseJson,
  toml: parseToml,
  yaml: parseYaml,
};

function openFile(syntax: Syntax, name: string, text: string, limits: Limits): Section {
  spend(text.length * COST.importedCharacter);
  let value: unknown;
  const faults = faultsOf(() => {
    value = PARSERS[syntax](text.replace(/^\uFEFF/, ""), limits);
  });
  if (faults.length === 0 && !isObject(value))
    faults.push(fault([], "The file holds no settings.", "Give it keys and values."));
  const pointer = pointerTo(["files", name]);
  if (faults.length > 0)
    throw malformed(faults.map((each) => ({ ...each, pointer, message: `In ${showAsSpelt(name)}: ${each.message}` })));
  return new Section(name, [], value);
}

function translate({ runtime, files }: RuntimeFiles, limits: Limits): Imported {
  const { syntax, side, importer } = descriptorOf(runtime);
  const opened = side.open(runtime, Object.keys(files), (name) =>
    openFile(syntax, name, member(files, name) ?? "", limits),
  );
  return importer(new Translation(runtime), opened);
}

/** Another runtime's configuration as a bundle that validates. */
export function importOf(request: RuntimeFiles, { limits }: { limits: Limits }): Imported {
  return withBudget(limits, () => {
    const { bundle: draft, warnings } = translate(request, limits);
    // An importer may repeat one long setting on every node.
    spendOnText(draft);
    // Written out and read again, it is exactly what a caller gets: no undefined, and within the limits.
    const bundle = parseJson(stringifyAsWritten(draft), limits, ["bundle"]) as Bundle;
    const { errors } = validate(new BundleModel(bundle, limits));
    if (errors.length === 0) return { bundle, warnings };
    throw malformed(errors.map(({ message, hint }) => fault(["files"], message, hint ?? "Fix the setting behind it.")));
  });
}
