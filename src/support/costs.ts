/** What each piece of work costs in steps, where following one link costs 1. The ratios follow time and memory. */
export const COST = {
  /** Matching one pattern or root. */
  match: 10,
  /** Visiting one link while gathering the passes before a node. */
  gatherLink: 5,
  /** Visiting one link while settling what runs without some passes. */
  settleLink: 10,
  /** Visiting one link while tracing a bypass back to where it starts. */
  traceLink: 20,
  /** Visiting one link while finding the cycles, or the tools, before a node. */
  flowLink: 10,
  /** Making one fork of a shared set. */
  fork: 10,
  /** Copying one pass, or finding its gate. */
  pass: 20,
  /** Comparing a new holder's terms with an earlier holder's. */
  holderTerms: 500,
  /** Keeping one gain on its node, or comparing it with another. */
  gain: 100,
  /** Wording and keeping one finding, beside its text. */
  finding: 900,
  /** One error or warning of validation, beside its text. */
  diagnostic: 600,
  /** One editable field of the export, beside its id and pointer. */
  editableField: 120,
  /** One character of an imported file. The YAML parser needs a few hundred bytes of memory for each. */
  importedCharacter: 200,
  /** One edge that an importer draws. */
  importedEdge: 1000,
  /** One byte of YAML, with its aliases unfolded. */
  unfoldedByte: 10,
} as const;
