import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licence of each package that these bundled files come from. It must travel with their code. */
export function licencesOf(files: string[]): string {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    if (!licence) throw new Error(`${folder} has no licence file.`);
    return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(folder, licence), "utf8").trim()}\n`;
  });
  return notices.join("\n\n");
}
