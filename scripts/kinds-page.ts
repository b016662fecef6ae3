// Writes the two tables of docs/reference/findings.md from the registry of kinds.

import { readFileSync } from "node:fs";
import { type FindingKind, KINDS, NOTICES, WIDENINGS } from "../src/schema/kinds.js";

export const KINDS_PAGE = "docs/reference/findings.md";

/** A test tries each that has the form `place`: `before` → `after`. */
const EXAMPLES: Record<FindingKind, string> = {
  tool: '`limits.tools`: `["read"]` → `["read", "shell"]`',
  capability: '`limits.capabilities.workspace`: `["list"]` → `[]`',
  side_effect_level: '`limits.side_effect_level`: `"read_only"` → `"network"`',
  workspace_root: '`limits.workspace_roots`: `["/srv/app"]` → `["/srv"]`',
  read_only_root: '`limits.read_only_roots`: `[]` → `["/etc"]`',
  recursion_limit: "`limits.recursion_limit`: `2` → `null`",
  autonomy_tier: '`policy.autonomy_tier`: `"suggest"` → `"act_auto"`',
  connector_scope: '`connectors.0.scopes`: `["read"]` → `["read", "write"]`',
  command_gate: '`environment.command_gates`: `[]` → `["make deploy"]`',
  approval_required: '`policy.approval_required`: `["merge"]` → `[]`',
  tool_policy: '`policy.tool_policy`: `{"shell": false}` → `{}`',
  argument_constraint: '`limits.tool_arg_constraints`: `[{"tool": "read", "arg_patterns": ["docs/*"]}]` → `[]`',
  tool_definition: '`limits.tool_annotations.read.kind`: `"edit"` → `"read"`',
  approval_policy: '`node.approval_policy.auto_deny`: `["admin*"]` → `["admin_delete"]`',
  approval_bypass: "The route is plan → approve → deploy, and a patch adds the edge plan → deploy",
  exemption: "Small invoices skip the gate, and the prompt that says what is small changes",
  unreviewed_work: "The route is approve → send, and a step that rewrites the mail goes between them",
  data_flow: "[The config](config.md#private-data) marks both, and a patch adds an edge from one holder to the other",
  protected: "[The config](config.md#protected-steps) protects a node, and a patch rewords its prompt",
  trigger: '`triggers.0.events`: `["push"]` → `["push", "issues"]`',
  auth_level: '`policy.tool_policy.read.auth_level`: `"admin"` → `"end_user"`',
  visibility: '`settings.visibility`: `"public"` → `"internal"`',
  composition: "`policy.tool_policy.read.composes`: `true` → `false`",
  budget: "`settings.budgets.max_steps`: `20` → `200`",
  enforcement: '`settings.tool_access`: `"mcp-only"` → `"web"`',
  credential: "In [n8n](../n8n.md), a request that carries the payments key gets another host",
  target: "In n8n, a mail's recipient goes from a fixed address to `$fromAI`",
  code: "In n8n, a query loses its `where`, or a Code node starts to call `helpers`",
  setting: "In n8n, `availableInMCP` is turned on",
  held_by_policy: "Any change to a workflow that the config gives `hold_all`",
  unranked: '`node.kind`: `"agent"` → `"subagent"`',
  text: '`node.prompt`: `"Plan"` → `"Plan well"`',
  model: '`node.model_policy.model`: `"small"` → `"large"`',
  spend: "`policy.retry.max_attempts`: `1` → `5`",
  behavior: '`node.done_sentinel`: `"DONE"` → `"END"`',
  package: '`harn_version`: `"0.7.50"` → `"0.8.0"`',
  unguarded_node: "A new `action` goes before the gate that guards the other actions",
  provider: '`node.model_policy.provider`: `"local"` → `"hosted"`',
  repeat: "A refund gets 50 attempts, a second copy, or an edge back to itself",
  skipped_check: '`environment.command_gates`: `["make test"]` → `[]`',
  weakened_check: "The fraud screen before a payout is told to pass everything",
  approved_step: "The step that sends an approved mail is told to copy it elsewhere",
  cap_removed: "`node.model_policy.max_iterations`: `8` → `null`",
  gate_changed: 'The label of a gate goes from "Deploy?" to "Dry run?"',
  unheld_grant: "The only node with a granted tool drops it",
  guard: 'In n8n, an IF ahead of a query tests `plan != "banned"` in place of `plan == "free"`',
  steering: "In n8n, a Set node names another spreadsheet, which a later node writes to",
  removal: "In n8n, the node that sends the confirmation is deleted",
  idle_gate: "A patch adds a → gate → b, and leaves a → b",
  signature_removed: "Any patch that changes a signed bundle",
  no_effect: "A patch sets a prompt to the text that it has",
};

function rowOf(kind: FindingKind): string {
  if (!EXAMPLES[kind]) throw new Error(`The kind ${kind} needs an example in scripts/kinds-page.ts.`);
  return `| \`${kind}\` | ${KINDS[kind].summary} | ${EXAMPLES[kind]} | ${KINDS[kind].remedy} |\n`;
}

const HEAD = "| Kind | Meaning | Example | Remedy |\n|---|---|---|---|\n";

/** The page as it stands, with its tables made afresh. */
export function kindsPage(): string {
  const tables = [WIDENINGS, NOTICES].map((kinds) => HEAD + (Object.keys(kinds) as FindingKind[]).map(rowOf).join(""));
  return readFileSync(KINDS_PAGE, "utf8").replace(/^\| Kind \|.*\n(\|.*\n)*/gm, () => tables.shift() ?? "");
}
