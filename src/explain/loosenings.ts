import type { ListLoosening, Loosening } from "../authority/loosenings.js";
import { type Ask, askValue, FIELD_OF } from "../model/scope.js";
import { plural, showAll } from "../support/words.js";

const listed = (noun: string, names: string[]) => `the ${noun}${names.length === 1 ? "" : "s"} ${showAll(names)}`;

const showAsks = (asks: Ask[]) => showAll(asks.map((ask) => String(askValue(ask))));

const PHRASES: Record<ListLoosening, (names: string[]) => string> = {
  waiver_added: ({ length }) => `adds ${plural(length, "waiver")}`,
  waiver_extended: ({ length }) => `makes ${plural(length, "waiver")} last longer`,
  reviewer_added: (names) => `adds ${listed("reviewer", names)}`,
  routine_added: (names) => `adds ${listed("routine tool", names)}`,
  private_dropped: (names) => `no longer marks ${showAll(names)} as private`,
  outward_dropped: (names) => `no longer marks ${showAll(names)} as outward`,
  protection_dropped: (names) => `no longer protects ${listed("step", names)}`,
  risk_allowed: (names) => `allows ${listed("risk", names)}`,
  fail_on_dropped: (names) => `drops ${showAll(names)} from fail_on`,
  pattern_dropped: (names) => `drops ${listed("pattern", names)}`,
  exclusion_added: (names) => `adds ${listed("exclusion", names)}`,
  pattern_overtaken: (names) => `may read files of ${listed("pattern", names)} as another runtime's`,
};

function phraseOf(loosening: Loosening): string {
  switch (loosening.rule) {
    case "ceiling_allows":
      return `lets the ceiling allow ${showAsks(loosening.asks)}`;
    case "bound_raised":
      return `raises the ceiling to cover ${showAsks(loosening.asks)}`;
    case "bound_lifted":
      return `lifts the ceiling's bound on ${showAll(loosening.kinds.map((kind) => FIELD_OF[kind]))}`;
    case "last_reviewer_dropped":
      return "leaves no reviewer, so that later edits of it need no approval";
    case "unreadable_ceiling_replaced":
      return "replaces a ceiling that cannot be read, and may have been tighter";
    default:
      return PHRASES[loosening.rule](loosening.names);
  }
}

export const looseningSentence = (loosenings: readonly Loosening[]): string =>
  `This change loosens the config: it ${loosenings.map(phraseOf).join("; it ")}.`;
