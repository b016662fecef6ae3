import type { HolderChange } from "../schema/report.js";
import { groupBy } from "../support/collections.js";
import { show, showAll } from "../support/words.js";

const MOST_IN_A_LINE = 12;

export const HOLDERS_TITLE = "Who gains or loses a tool";

/** "edit gains run_tests and write_file": one line for each node's gains, and then one for its losses. */
export function holderLines(holders: readonly HolderChange[]): string[] {
  return (["gained", "lost"] as const).flatMap((wanted) => {
    const changes = holders.filter(({ change }) => change === wanted);
    return [...groupBy(changes, ({ node_id }) => node_id)].map(([node, own]) => {
      const tools = showAll(
        own.map(({ tool }) => tool),
        MOST_IN_A_LINE,
      );
      return `${show(node)} ${wanted === "gained" ? "gains" : "loses"} ${tools}`;
    });
  });
}
