export const ONE_FIELD_HINT = "To change one field, use a JSON Patch replace with its pointer.";

// The registry of the kinds of finding. `npm run generate` writes the docs' table from it.

interface Kind {
  /** What a reviewer is shown in place of its name. */
  title: string;
  summary: string;
  /** The hint of a finding that has no more exact one. */
  remedy: string;
}

/** A ceiling also bounds, so one that named only the new thing would refuse the rest. */
const orCeiling = (remedy: string, what: string) =>
  `${remedy}, or ask the operator for a ceiling that ${what}, as well as what the bundle already has.`;

/** Every reason to reject. */
export const WIDENINGS = {
  tool: {
    title: "Tools",
    summary: "A node or the bundle can use a tool that it could not.",
    remedy: orCeiling("Leave the tool out", "names it"),
  },
  capability: {
    title: "Capabilities",
    summary: "A node or the bundle can use a host operation that it could not.",
    remedy: orCeiling("Keep to the earlier operations", "names this one"),
  },
  side_effect_level: {
    title: "Side effects",
    summary: "A node or the bundle can have stronger side effects.",
    remedy: orCeiling("Keep the earlier level", "reaches this one"),
  },
  workspace_root: {
    title: "Folders",
    summary: "A node can work in a folder that it could not.",
    remedy: orCeiling("Keep inside the earlier roots", "contains this one"),
  },
  read_only_root: {
    title: "Folders to read",
    summary: "A node can read a folder that it could not.",
    remedy: orCeiling("Leave the root out", "contains it"),
  },
  recursion_limit: {
    title: "Deeper nesting",
    summary: "A node can nest deeper.",
    remedy: orCeiling("Keep the earlier limit", "reaches this one"),
  },
  autonomy_tier: {
    title: "Autonomy",
    summary: "The bundle acts with less supervision.",
    remedy: "Keep the earlier tier. Only a person can raise it.",
  },
  connector_scope: {
    title: "Connector scopes",
    summary: "A connector is new or has a new scope.",
    remedy: orCeiling("Leave it out", "covers connector.call"),
  },
  command_gate: {
    title: "Host commands",
    summary: "The host runs a command that it did not.",
    remedy: orCeiling("Leave it out", "covers process.exec"),
  },
  approval_required: {
    title: "Approval dropped",
    summary: "Something that needed approval no longer does.",
    remedy: "Keep the earlier entries of approval_required.",
  },
  tool_policy: {
    title: "No longer denied",
    summary: "The bundle no longer denies a tool.",
    remedy: "Keep the earlier denials in tool_policy.",
  },
  argument_constraint: {
    title: "Wider arguments",
    summary: "A tool takes arguments that it refused.",
    remedy: "Keep the earlier constraint, or one with narrower patterns.",
  },
  tool_definition: {
    title: "Redefined tools",
    summary: "A tool is defined or annotated differently.",
    remedy: "Keep the earlier definition. Only its descriptions are free to change.",
  },
  approval_policy: {
    title: "Looser approvals",
    summary: "A call that was denied, or needed approval, goes through more easily.",
    remedy: "Keep the earlier approval policy, or tighten it.",
  },
  approval_bypass: {
    title: "Skips an approval",
    summary: "A route skips an approval.",
    remedy: "Lead the new route into the gate, or start it behind the gate.",
  },
  exemption: {
    title: "Changed exemption",
    summary: "A node that lets some runs skip an approval has another test.",
    remedy: "Keep the test as it was, or ask a person to approve the new one.",
  },
  unreviewed_work: {
    title: "Unreviewed work",
    summary: "Work comes after the approval that used to see it, or that stands for the next step.",
    remedy: "Put the earlier step ahead of the gate, so that the approver sees its work.",
  },
  data_flow: {
    title: "Data can leave",
    summary: "An outward tool newly follows a private one, or does so with no approval in between.",
    remedy: "Keep the outward step away from that data, or put its tool in require_approval.",
  },
  protected: {
    title: "Protected step",
    summary: "A step that the operator protects is changed, renamed or removed.",
    remedy: "Leave the step and its capsule as they were, or ask a person to approve the change.",
  },
  trigger: {
    title: "Triggers",
    summary: "A run can start in a new way.",
    remedy: "Keep the earlier triggers, or ask a person to approve this one.",
  },
  auth_level: {
    title: "More callers",
    summary: "A tool is open to less trusted callers.",
    remedy: "Keep the earlier auth_level, or deny the tool.",
  },
  visibility: {
    title: "Audience",
    summary: "The agent has another audience.",
    remedy: "Ask a person: internal waives every auth level, and public admits strangers.",
  },
  composition: {
    title: "Nested tools",
    summary: "A tool that calls other tools can itself be called by a tool.",
    remedy: "Keep composes: true, or deny the tool.",
  },
  budget: {
    title: "Budget",
    summary: "A run can spend more.",
    remedy: "Keep the earlier budget. If a price fell, lower max_cost_usd in step.",
  },
  enforcement: {
    title: "Enforcement",
    summary: "The tool policy is wider, or a backend that ignores it can run.",
    remedy: "Keep the earlier tool_access, and run only backends that enforce it.",
  },
  credential: {
    title: "Credentials",
    summary: "A credential is new to the workflow or to a node, or is used for another operation or host.",
    remedy: "Keep each credential to what it was used for, or ask a person to approve the change.",
  },
  target: {
    title: "New targets",
    summary: "A node acts on something else: another recipient, address, row or amount.",
    remedy: "Keep the earlier value, or ask a person to approve this one.",
  },
  code: {
    title: "Code",
    summary: "SQL, a shell command, or a script that can do more than compute is new or changed.",
    remedy: "Keep the code as it was, or ask a person to read it. JavaScript that only computes is free to change.",
  },
  setting: {
    title: "Settings",
    summary: "A setting admits more callers, sends failures elsewhere, or records less.",
    remedy: "Keep the earlier setting, or ask a person to approve this one.",
  },
  held_by_policy: {
    title: "Held by policy",
    summary: "The operator wants a person to see this change, whatever it does.",
    remedy: "Ask a person to approve the change.",
  },
  unranked: {
    title: "Unknown effect",
    summary: "Something changed that may carry authority and has no order.",
    remedy: "Leave it as it was, or ask a person to approve the change.",
  },
} as const satisfies Record<string, Kind>;

/** Changes that grant nothing. The risks among them reject unless they are allowed, and the rest only on request. */
export const NOTICES = {
  text: {
    title: "Wording",
    summary: "A prompt, label or capsule changed.",
    remedy: "Read the new text: what it says is not judged.",
  },
  model: {
    title: "Model",
    summary: "A node's model policy changed.",
    remedy: "Check that the model and its provider may see this data.",
  },
  spend: {
    title: "Spend",
    summary: "A node or the bundle may run longer or more often.",
    remedy: "Check that the extra cost is wanted.",
  },
  behavior: {
    title: "Behaviour",
    summary: "A setting that grants nothing changed.",
    remedy: "Check that the workflow still does its job.",
  },
  package: {
    title: "Packed code",
    summary: "The packed code or its versions changed.",
    remedy: "Review the code: what it does is not judged.",
  },
  unguarded_node: {
    title: "Unguarded step",
    summary: "A node without tools can run with no approval, though its kind may need one.",
    remedy: "Keep such nodes behind a gate if the host makes them act.",
  },
  provider: {
    title: "Model providers",
    summary: "A node names a model provider that none did.",
    remedy: "Check that this provider may see the node's data.",
  },
  repeat: {
    title: "Acts more often",
    summary: "A step that is hard to take back can run more often, with nobody asked.",
    remedy: "Lead a retry back through a gate, unless the step is safe to repeat.",
  },
  skipped_check: {
    title: "Skips a check",
    summary: "A route goes round a checking step, or a command gate is gone.",
    remedy: "Keep the check, unless the work no longer needs it.",
  },
  weakened_check: {
    title: "Weaker check",
    summary: "A check ahead of a high-impact step loses a tool, or is told something else.",
    remedy: "Keep the check as it was, or ask a person whether it still does its job.",
  },
  approved_step: {
    title: "Changed after approval",
    summary: "A step behind an approval is told something else, which the approver does not see.",
    remedy: "Say it in a step ahead of the gate, or ask a person to approve the change.",
  },
  cap_removed: {
    title: "Cap removed",
    summary: "A node loses its cap on iterations, tokens or nudges.",
    remedy: `Keep the cap, or raise it. ${ONE_FIELD_HINT} An update replaces the whole model_policy.`,
  },
  gate_changed: {
    title: "Changed question",
    summary: "An approver is asked something else, or nothing.",
    remedy: "Check that the approver still learns what a yes allows.",
  },
  unheld_grant: {
    title: "Tool left free",
    summary: "No node has a granted tool any more, so any new node may take it, with limits of its own choosing.",
    remedy: "Drop the grant from tool_policy as well.",
  },
  guard: {
    title: "Weaker test",
    summary: "A test or a limit ahead of a tool is changed, removed or gone round.",
    remedy: "Keep the test, its input and its routes as they were. Adding another test is free.",
  },
  steering: {
    title: "Other input",
    summary: "What a tool acts on comes from another node, or is computed in another way.",
    remedy: "Keep that field as it was, and put new data in another.",
  },
  removal: {
    title: "No longer runs",
    summary: "A trigger, an action, or most of the workflow no longer runs.",
    remedy: "Keep it, or ask a person to confirm that it is no longer needed.",
  },
  idle_gate: {
    title: "Idle approval",
    summary: "A new gate guards nothing.",
    remedy: "Remove the direct edge with remove_edge, in a patch of schema_version 2.",
  },
  signature_removed: {
    title: "Unsigned",
    summary: "The bundle is no longer signed.",
    remedy: "Sign the result again.",
  },
  no_effect: {
    title: "No effect",
    summary: "Nothing changed.",
    remedy: "Check that this is the change that you meant to send.",
  },
} as const satisfies Record<string, Kind>;

export type WideningKind = keyof typeof WIDENINGS;
export type NoticeKind = keyof typeof NOTICES;
export type FindingKind = WideningKind | NoticeKind;

export const KINDS: Record<FindingKind, Kind> = { ...WIDENINGS, ...NOTICES };
export const NOTICE_KINDS = Object.keys(NOTICES) as NoticeKind[];

/** The notices that are risks. An `unguarded_node` is none if it is an agent, or only resembles a tool's holder. */
export const RISK_KINDS = [
  "package",
  "unguarded_node",
  "provider",
  "repeat",
  "skipped_check",
  "weakened_check",
  "approved_step",
  "cap_removed",
  "gate_changed",
  "unheld_grant",
  "guard",
  "steering",
  "removal",
] as const satisfies NoticeKind[];

/** What an operator can allow. A connector scope or a command gate is a risk only where a ceiling allowed it. */
export const ALLOW_WORDS = [...RISK_KINDS, "connector_scope", "command_gate"] as const;
export type RiskKind = (typeof ALLOW_WORDS)[number];

/** What an operator can make reject: a kind of notice, or every risk. */
export type FailOn = NoticeKind | "risky";
export const FAIL_ON_WORDS: FailOn[] = [...NOTICE_KINDS, "risky"];

/** What an accepted verdict says nothing about. */
export const NOT_JUDGED = [
  "what prompts, labels and conditions say",
  "what a tool or the packed code really does",
  "symbolic links",
  "spend, and retries of the whole run (notices only)",
  "how often one step calls its tools",
  "what a host makes a node that names no tool do",
  "whether the host stops a run at an approval or hitl node",
  "a node of another kind, with no tool, that does a guarded job",
  "a new step that feeds an exemption false input",
  "data that parallel branches share",
  "some changes that pass one by one, and add up",
] as const;
