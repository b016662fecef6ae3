import { matches } from "./call.js";

// Which approval rule wins a call, written the slow and obvious way. It shares no code with the product.

const STRONGEST_FIRST = [
  ["policy deny"],
  ["user deny"],
  ["policy ask", "user ask"],
  ["user allow"],
  ["mode deny"],
  ["mode ask"],
  ["policy allow", "mode allow"],
];

/** A rule here is `{action, source, match: {tool, path, repeat_at_least}, approval}`. */
function candidatesOf(policies) {
  const listed = (field, action) =>
    policies.flatMap((policy) => policy[field] ?? []).map((tool) => ({ action, match: { tool } }));
  const limit = policies.findLast(({ repeat_limit }) => repeat_limit !== undefined)?.repeat_limit;
  return [
    ...listed("auto_deny", "deny"),
    ...listed("require_approval", "ask"),
    ...policies.flatMap(({ rules = [] }) => rules),
    ...(limit === undefined ? [] : [{ action: "ask", match: { repeat_at_least: limit + 1 } }]),
  ];
}

const fits = (patterns, value) => patterns === undefined || [patterns].flat().some((each) => matches(each, value));

/** The winner among the workflow's policy and the node's. With none, the call is left to the host. */
export function winnerOf(policies, { tool, path, repeats }) {
  const matching = candidatesOf(policies).filter(
    ({ match }) => fits(match.tool, tool) && fits(match.path, path) && repeats >= (match.repeat_at_least ?? 0),
  );
  for (const tier of STRONGEST_FIRST) {
    const winner = matching.find(({ source = "policy", action }) => tier.includes(`${source} ${action}`));
    if (winner) return winner;
  }
  return { action: "host" };
}

const FREEDOM = ["deny", "ask", "host", "allow"];

export function isEasier(was, is) {
  if (was.action !== is.action) return FREEDOM.indexOf(is.action) > FREEDOM.indexOf(was.action);
  return (
    was.action === "ask" && was.approval !== undefined && JSON.stringify(was.approval) !== JSON.stringify(is.approval)
  );
}

export const CALLS = ["ship_a", "ship_b", "ship_other", "read_a", "other"].flatMap((tool) =>
  ["keys/a", "keys/b", "other"].flatMap((path) => [0, 1, 2, 3, 4].map((repeats) => ({ tool, path, repeats }))),
);
