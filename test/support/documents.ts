import { fixtureText, replace } from "./cases.js";

/** For each runtime, its files, and one number in one of them that is a budget. */
const SAMPLES = {
  "smooth-operator": { paths: ["smooth-operator.json"], budget: '"max_iterations": 12' },
  salvor: { paths: ["salvor.toml"], budget: "steps = 20" },
  okbot: { paths: ["okbot.toml"], budget: "turns_per_day = 400" },
  litany: { paths: ["litany/workflow.yaml", "litany/providers.yaml"], budget: "max_depth: 2" },
};

export const RUNTIMES = Object.keys(SAMPLES);

/** A runtime's fixture as a document, and as it is after some edits of its first file. */
export function sample(runtime) {
  const { paths, budget } = SAMPLES[runtime];
  const files = Object.fromEntries(paths.map((path) => [path.split("/").at(-1), fixtureText(`runtimes/${path}`)]));
  const [[file, text]] = Object.entries(files);
  const withText = (later) => ({ runtime, files: { ...files, [file]: later } });
  const withBudget = (edit) => withText(text.replace(budget, budget.replace(/\d+$/, edit)));
  return {
    file,
    text,
    line: text.split("\n").findIndex((each) => each.includes(budget)) + 1,
    document: withText(text),
    withText,
    raised: withBudget((amount) => `${amount}0`),
    lowered: withBudget(() => "1"),
    /** It means the same. JSON has no comments, so it gets a blank line. */
    commented: withText(file.endsWith(".json") ? `${text}\n` : `${text}# Owned by the café\n`),
    patchTo: (later) => [replace(`/files/${file}`, later.files[file])],
  };
}
