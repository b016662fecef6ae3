import type { Command } from "commander";

/** The arguments of one example, by the name of its command. */
const EXAMPLES: Record<string, string> = {
  "patch validate": "--bundle blog.bundle.json --patch reword.json",
  "patch apply": "--bundle blog.bundle.json --patch reword.json --out blog.bundle.json",
  "patch preview": "--bundle blog.bundle.json --patch reword.json --mermaid",
  compare: "old.bundle.json blog.bundle.json",
  import: "salvor agent.toml",
  check: "--base origin/main",
  approve: '--key ~/release-owner.pem --reason "The drafts need search"',
  validate: "--bundle blog.bundle.json",
  preview: "--bundle blog.bundle.json",
  "nested-ceiling": "--bundle blog.bundle.json --parent ceiling.json",
  decide: "--bundle blog.bundle.json --node draft --tool read_file",
  serve: "--store .patchgate",
  mcp: "--config patchgate.config.json",
  "token add": "blog-bot --role agent --workflow blog --store .patchgate",
  "token list": "--store .patchgate",
  "token revoke": "blog-bot --store .patchgate",
  keygen: "signing.pem",
  verify: "--bundle blog.bundle.json --receipt receipt.json --key signing.pub",
};

/** What the program's own help shows, since all of them would be too many. */
const FIRST_STEPS = ["validate", "patch validate", "serve", "check"];

function examplesText(names: string[]): string {
  const lines = names.map((name) => `  patchgate ${name} ${EXAMPLES[name]}`);
  return ["", names.length > 1 ? "Examples:" : "Example:", ...lines].join("\n");
}

/** Ends each command's help with its example, and each mistake in its flags too. A group shows all of its own. */
export function addExamples(command: Command, name = ""): void {
  const own = Object.keys(EXAMPLES).filter((each) => each === name || each.startsWith(`${name} `));
  const text = examplesText(name === "" ? FIRST_STEPS : own);
  command.addHelpText("after", text).showHelpAfterError(text);
  for (const inner of command.commands) addExamples(inner, `${name} ${inner.name()}`.trim());
}
