import { validate } from "../bundle/validate.js";
import { parseJson } from "../input/json/parse.js";
import { parseToml } from "../input/toml/parse.js";
import { YamlFile } from "../input/yaml/file.js";
import { stringifyAsWritten } from "../json/spelling.js";
import { BundleModel } from "../model/bundle.js";
import type { Bundle } from "../schema/bundle.js";
import type { Imported } from "../schema/bundle-reports.js";
import { LITANY_FILES, type Runtime } from "../schema/orders.js";
import type { ImportRequest } from "../schema/requests.js";
import { spend, spendOnText, withBudget } from "../support/budget.js";
import { COST } from "../support/costs.js";
import type { Limits } from "../support/limits.js";
import { pointerTo } from "../support/pointer.js";
import { fault, faultsOf, malformed } from "../support/problem.js";
import { isObject } from "../support/values.js";
import { show } from "../support/words.js";
import { importLitany } from "./litany.js";
import { importOkbot } from "./okbot.js";
import { importSalvor } from "./salvor.js";
import { Section } from "./section.js";
import { importSmoothOperator } from "./smooth-operator.js";

const parseYaml = (text: string, limits: Limits) => new YamlFile(text, limits, { merges: false }).toJson() ?? {};

const PARSERS: Record<Runtime, (text: string, limits: Limits) => unknown> = {
  "smooth-operator": parseJson,
  salvor: parseToml,
  okbot: parseToml,
  litany: parseYaml,
};

const ONE_FILE_IMPORTERS = { "smooth-operator": importSmoothOperator, salvor: importSalvor, okbot: importOkbot };

function open(runtime: Runtime, [name, text]: [string, string], limits: Limits): Section {
  spend(text.length * COST.importedCharacter);
  let value: unknown;
  const faults = faultsOf(() => {
    value = PARSERS[runtime](text.replace(/^\uFEFF/, ""), limits);
  });
  if (faults.length === 0 && !isObject(value))
    faults.push(fault([], "The file holds no settings.", "Give it keys and values."));
  const pointer = pointerTo(["files", name]);
  if (faults.length > 0)
    throw malformed(faults.map((each) => ({ ...each, pointer, message: `In ${show(name)}: ${each.message}` })));
  return new Section(name, [], value);
}

function translate({ runtime, files }: ImportRequest, limits: Limits): Imported {
  const entries = Object.entries(files);
  if (runtime !== "litany") {
    const [file] = entries;
    if (file && entries.length === 1) return ONE_FILE_IMPORTERS[runtime](open(runtime, file, limits));
    throw malformed([
      fault(["files"], `${runtime} has one file, and ${entries.length} were given.`, "Send exactly one."),
    ]);
  }
  const [providers, workflow] = LITANY_FILES.map((wanted) => {
    const [file, twin] = entries.filter(([name]) => name.split(/[\\/]/).at(-1) === wanted);
    if (twin) throw malformed([fault(["files", twin[0]], `There are two files named ${wanted}.`, "Send one.")]);
    return file && open(runtime, file, limits);
  });
  if (providers || workflow) return importLitany({ providers, workflow });
  throw malformed([
    fault(["files"], "Neither of litany's files was given.", `Name them ${LITANY_FILES.join(" and ")}.`),
  ]);
}

/** Another runtime's configuration as a bundle that validates. */
export function importOf(request: ImportRequest, { limits }: { limits: Limits }): Imported {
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
