import type { Comparison } from "../../authority/comparison.js";
import type { Notice } from "../../authority/notices/notice.js";
import type { NoticeExplainers, NoticeExplanation } from "./explanation.js";
import { FIELD_EXPLAINERS } from "./fields.js";
import { GRAPH_EXPLAINERS } from "./graph.js";

const EXPLAINERS: NoticeExplainers<Notice> = {
  ...FIELD_EXPLAINERS,
  ...GRAPH_EXPLAINERS,

  signature_removed: () => ({
    sentence: "The bundle was signed, and the result is not.",
    identity: null,
    path: ["signature"],
  }),

  no_effect: () => ({ sentence: "Nothing changed.", identity: null, path: [] }),
};

export function explainNotice<Rule extends Notice["rule"]>(
  notice: Extract<Notice, { rule: Rule }> & { rule: Rule },
  comparison: Comparison,
): NoticeExplanation {
  return EXPLAINERS[notice.rule](notice, comparison);
}
