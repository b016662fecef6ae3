import { spend } from "../support/budget.js";

const MOST_ALTERNATIVES = 64;

/** `a{b,c}` as `ab` and `ac`. Past a few dozen alternatives a group becomes a star, which matches more, never less. */
function expandBraces(pattern: string): string[] {
  let expanded = [pattern];
  while (expanded.some((each) => /\{[^{}]*\}/.test(each))) {
    const isCrowded = expanded.length > MOST_ALTERNATIVES;
    expanded = expanded.flatMap((each) => {
      spend(each.length);
      const group = /\{([^{}]*)\}/.exec(each);
      if (!group) return [each];
      const choices = (group[1] ?? "").split(",");
      const head = each.slice(0, group.index);
      const tail = each.slice(group.index + group[0].length);
      return (isCrowded || choices.length > MOST_ALTERNATIVES ? ["*"] : choices).map((choice) => head + choice + tail);
    });
  }
  return expanded;
}

/** Matches `*` and `?` without a regular expression, which a hostile pattern could make run for ever. */
function wildcardMatches(pattern: string[], name: string[]): boolean {
  let inPattern = 0;
  let inName = 0;
  let lastStar = -1;
  let resumeAt = 0;
  while (inName < name.length) {
    spend(1);
    const token = pattern[inPattern];
    if (token === "*") [lastStar, resumeAt] = [inPattern++, inName];
    else if (token === "?" || token === name[inName]) [inPattern, inName] = [inPattern + 1, inName + 1];
    else if (lastStar >= 0) [inPattern, inName] = [lastStar + 1, ++resumeAt];
    else return false;
  }
  return pattern.slice(inPattern).every((token) => token === "*");
}

/** Whether the most generous reading of a glob matches: stars cross slashes, and a class is any character. */
export function globMayMatch(pattern: string, name: string): boolean {
  spend(pattern.length + name.length);
  const simplified = pattern.replace(/\[[^[\]]+\]/g, "?").replaceAll("**/", "*");
  return expandBraces(simplified).some((each) => wildcardMatches([...each], [...name]));
}
