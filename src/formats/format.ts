// Everything that depends on a runtime's own file format lives under `formats/`, behind this interface. A format reads
// two versions of a document and says what differs. It gives no verdict: `report/` does, in the same way for all.
//
// To add one, start from `test/formats/checklist.ts`:
// 1. Describe each node as a `Step`. `graph/` then finds bypasses, flows and renames, which you turn into facts.
// 2. Implement `Format` in a folder of its own. `patching.ts` and `repair.ts` give it JSON Patch and repairs.
// 3. List it in `index.ts`, admit it in `schema/document.ts`, and tell it from the others in `schema/runtime-of.ts`.

import type { Graph, GraphEdge } from "../graph/graph.js";
import type { Patterns } from "../graph/patterns.js";
import type { PatchOrList } from "../schema/patch.js";
import type {
  ApplyError,
  CapabilityDelta,
  CeilingReport,
  Decision,
  Diagnostic,
  Finding,
  GraphDiff,
  GraphExport,
  HolderChange,
  JsonPatchStep,
  PooledCeiling,
  Preview,
  Repair,
  Report,
  ValidationReport,
  Witness,
} from "../schema/reports.js";
import type { Call } from "../schema/requests.js";
import type { NewKeyOf } from "../util/json/rewrite.js";
import type { Limits } from "../util/limits.js";
import type { Profile } from "./profile.js";
import type { Origin, ParentCeiling, ToolLabels } from "./settings.js";

/** One runtime's workflow documents. No method changes a document, or touches anything outside it. */
export interface Format<Doc> {
  runtime: string;
  /** What an accepted verdict says nothing about. */
  notJudged: readonly string[];
  /** What its users call the lines of a graph, and the fields outside it. */
  terms: { edges: string; policy: string };
  /** What a reviewer might take an approval to do in the runtime, and it does not. */
  afterApproval?: string;
  /** Whether a document says which workflow it is. Otherwise it takes the id under which it is stored. */
  hasOwnId: boolean;
  /** Waivers and protected steps are bound to it. A document that has none of its own takes its origin's. */
  idOf(document: Doc, origin?: Origin): string | undefined;
  /** Throws if the runtime would refuse a document that fits the schema. Gives what it would silently drop. */
  open(document: Doc, settings: Pick<Policy, "limits" | "origin">): Diagnostic[];
  /** What people call it, where that is not its id. */
  nameOf(document: Doc): string | null | undefined;
  /** A document with the same id that may do nothing. It stands for the missing side of a new or a deleted one. */
  emptied(document: Doc): Doc;
  validate(document: Doc, policy: Policy): ValidationReport;
  /** What one document may do, with nothing to compare it to. */
  describe(document: Doc, policy: Policy): Description;
  /** The same in words, a step at a time. */
  profile(document: Doc, policy: Policy): Profile;
  outline(document: Doc, policy: Policy): Outline;
  compare(before: Doc, after: Doc, policy: Policy, history: FileHistory): Change<Doc>;
  /** Applies a patch to a copy, and compares. */
  patch(before: Doc, patch: PatchOrList, policy: Policy): Change<Doc>;
  /** Whether a patch that was written for `base` would undo something that has changed in `current`. */
  overwrites(patch: PatchOrList, base: Doc, current: Doc): boolean;
  /** For a format whose tools make up new ids each time that they send one change: what all those tries share. */
  withoutMadeUpIds?(document: Doc, before: Doc | undefined): unknown;
  /** The document as its runtime exports it for editors. */
  preview(document: Doc, policy: Policy): Preview;
  /** Whether the document would let one tool call through. */
  decide(document: Doc, call: Call, policy: Policy): Decision;
}

/** What a format is told of the operator's settings. */
export interface Policy {
  limits: Limits;
  labels: ToolLabels;
  ceiling: ParentCeiling;
  origin?: Origin;
  /** A view that shows less lets a format skip the work. It never skips a rule. */
  wantsWarnings: boolean;
  /** Of the notices that are no risk. */
  wantsNotices: boolean;
}

/** What became of a document's file, which its content cannot say. */
export interface FileHistory {
  /** It has no earlier version, and `before` is an empty stand-in. */
  isNewBundle?: boolean;
  /** The file is gone, and `after` is an empty stand-in. */
  isDeleted?: boolean;
  /** Its new path, if no later change to it would be checked there. */
  movedOutTo?: string;
  /** It has no id of its own, and takes this one from its new path, of which the config says something else. */
  idWithOtherPolicy?: string;
}

/** A finding as a format states it, before it has a fingerprint or a place in a report's lists. */
export interface Fact extends Omit<Finding, "fingerprint" | "witness" | "waiver"> {
  /** What is gained. The fingerprint is made from it, so it must grow with the gain, and never change once released. */
  identity: unknown;
  /** What else tells two such facts apart, such as the tools that they are about. */
  qualifier?: unknown;
  /** Proof can be costly to find, so it is asked for only when it is shown. */
  witness?: () => Witness | null;
  /** For an `unheld_grant`: the tool that has no holder left. */
  unheldTool?: string;
}

/** A document's errors. The rest of the report costs more, and the verdict view does without. */
export interface Validation extends Pick<ValidationReport, "valid" | "errors"> {
  /** The document's. */
  id: string;
  report: () => ValidationReport;
}

/** All that a verdict is made from. */
export interface Facts<Own extends Fact = Fact> {
  applyErrors: ApplyError[];
  validation: Validation;
  /** What is newly possible. Each rejects, unless it has `allowed_by` or a person waives it. */
  gains: Own[];
  /** What grants nothing, and is worth telling. */
  notices: Own[];
}

/** Gives the verdict on some facts, and those of them that reject. */
export type Judge = <Own extends Fact>(facts: Facts<Own>) => { verdict: Report["verdict"]; rejecting: Own[] };

/** Two versions of a document, compared. Each function is called only for a view that shows its answer. */
export interface Change<Doc> extends Facts {
  /** The later version, or the earlier one if there is none. */
  result: Doc;
  /** False after a patch that failed, or made something that cannot be read. */
  hasResult: boolean;
  /** The id that the result will go by, where a change may give it another with no finding. */
  newId?: string;
  /** Lets a file keep a renamed node in its place. */
  newKeyOf: NewKeyOf;
  /** What was given up. */
  losses(): Fact[];
  diff(): GraphDiff;
  /** RFC 6902, from the earlier version to the result. */
  jsonPatch(): JsonPatchStep[];
  editedParts(): EditedPart[];
  /** Those of them that are scripts, queries or prompts, in a format that tells those apart. */
  editedTexts?(): EditedPart[];
  /** All that each version asks for. */
  permissions(): Record<"before" | "after", PooledCeiling>;
  additions(): Additions;
  holders(): HolderChange[];
  /** The tools that have a reachable holder which they lacked before. */
  newlyHeld(): string[];
  outlines(): ChangeOutline;
  export(validation: ValidationReport): GraphExport;
  /** The nearest patch that `judge` accepts. Only a patch has one. */
  repair?(judge: Judge): Repair | null;
}

/** A summary of what the result newly asks for. It describes, and the facts judge. */
export type Additions = Omit<CapabilityDelta, "holders" | "widening" | "allowed" | "waived" | "narrowing">;

export interface Description
  extends Pick<CeilingReport, "requested" | "nodes" | "flows" | "flows_left_out" | "overview"> {
  /** What it asks for beyond the ceiling. */
  violations: Fact[];
}

/** What a picture of a workflow is drawn from. */
export interface Outline {
  graph: Graph;
  /** The nodes that some run gets to, by id. */
  running: () => ReadonlyMap<string, RunningStep>;
  /** As they are written, even those that name no node. */
  edges: readonly GraphEdge[];
  triggers: readonly OutlineTrigger[];
  protectedSteps: ReadonlySet<string>;
}

export interface RunningStep {
  holds: Patterns;
  /** It can do more than read. */
  acts: boolean;
  /** Its highest level of side effect, in a format that sets one. */
  level?: string;
}

export interface OutlineTrigger {
  id: string;
  kind: string;
  /** The node that it starts. */
  to: string;
  pointer: string;
  /** All that the document says of it, to tell whether it changed. */
  definition: unknown;
}

export interface ChangeOutline {
  /** With each renamed node under its new id. */
  before: Outline;
  after: Outline;
  /** The nodes whose text changed somewhere outside the node itself. */
  reworded: string[];
}

/** One piece of a document that differs. A side is absent where the piece is. */
export interface EditedPart {
  what: "node" | "edges" | "capsule" | "field" | "file" | "text";
  name: string;
  /** For a script, a query or a prompt: which of its node's it is. */
  parameter?: string;
  earlierName?: string;
  /** Each side's JSON, or its own text, written only when it is shown. */
  was?: (indent: string) => string;
  is?: (indent: string) => string;
}
