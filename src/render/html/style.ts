import { MOST_FINDINGS } from "../../report/diagram.js";

/** Choosing a finding is a radio button, so the report needs no script. */
const each = (selector: (index: number) => string) =>
  Array.from({ length: MOST_FINDINGS }, (_, index) => selector(index)).join(",");
const picked = each((index) => `.entry:has(.pick${index}:checked) .f${index}`);

/** The look of a report, in the file and on the review page. */
export const REPORT_STYLE = `
:root{color-scheme:light dark;--page:#fff;--panel:#f6f8fa;--ink:#1f2328;--soft:#59636e;--line:#d1d9e0;--good:#116329;--good-wash:#dafbe1;--bad:#b3161f;--bad-wash:#ffebe9;--warn:#7d4e00;--warn-wash:#fff8c5;--pick:#0550ae;--pick-wash:#ddf4ff}
@media(prefers-color-scheme:dark){:root{--page:#0d1117;--panel:#161b22;--ink:#e6edf3;--soft:#9ea7b3;--line:#3d444d;--good:#56d364;--good-wash:#12261e;--bad:#ff8b84;--bad-wash:#2d1416;--warn:#e3b341;--warn-wash:#2b2111;--pick:#79c0ff;--pick-wash:#11253d}}
*{box-sizing:border-box}
body{margin:0 auto;max-width:78rem;padding:1rem;background:var(--page);color:var(--ink);font:16px/1.5 system-ui,sans-serif}
:focus-visible{outline:3px solid var(--pick);outline-offset:2px}
code,pre{font:.85em/1.5 ui-monospace,monospace}
.report{overflow-wrap:anywhere}
.report h2{font-size:1rem;margin:1.4rem 0 .5rem}
.report ul{margin:0;padding-left:1.2rem}
.report pre{margin:.4rem 0;padding:.6rem .8rem;background:var(--panel);border-radius:6px;white-space:pre-wrap;max-height:22rem;overflow:auto}
.report summary{cursor:pointer;color:var(--soft)}
.report .verdict{margin:0 0 .5rem;padding:.8rem 1rem;border-left:6px solid var(--bad);border-radius:6px;background:var(--bad-wash);font-size:1.2rem;font-weight:500}
.verdict strong{color:var(--bad)}
.report .verdict.accepted{border-color:var(--good);background:var(--good-wash)}
.verdict.accepted strong{color:var(--good)}
.report .verdict.risky{border-color:var(--warn);background:var(--warn-wash)}
.verdict.risky strong{color:var(--warn)}
.soft{color:var(--soft);font-size:.9rem;font-weight:400}
.report p{margin:.3rem 0}
.report q{font-style:italic;unicode-bidi:isolate}
.report h2.file{margin-top:2.2rem;padding-top:1rem;border-top:2px solid var(--line);font-size:1.15rem}
.columns{display:grid;gap:0 2rem;grid-template-columns:minmax(0,1fr)}
@media(min-width:58rem){.columns{grid-template-columns:minmax(0,1fr) minmax(0,1fr);grid-template-rows:auto 1fr}.drawing{grid-area:1/2/3}.drawing figure{position:sticky;top:.5rem}.canvas{max-height:88vh}}
.finding{margin:.5rem 0;padding:.6rem .8rem;border:1px solid var(--line);border-radius:6px}
.finding label{display:flex;gap:.6rem;align-items:baseline;cursor:pointer}
.finding:has(:checked){border-color:var(--pick);box-shadow:inset 4px 0 var(--pick)}
.kind{padding:.1em .4em;border:1px solid var(--line);border-radius:4px;background:var(--panel);white-space:nowrap}
ins{background:var(--good-wash);color:var(--good)}
del{background:var(--bad-wash);color:var(--bad)}
.report table{width:100%;border-collapse:collapse;font-size:.9rem}
.report th,.report td{padding:.3rem .5rem;border-bottom:1px solid var(--line);text-align:left;vertical-align:top}
.report th{overflow-wrap:normal}
td :is(ins,del){display:table}
.diff del+ins{margin-left:.3em}
figure{margin:0}
figcaption{margin-bottom:.4rem}
.canvas{overflow:auto;border:1px solid var(--line);border-radius:6px;background:var(--panel)}
.canvas svg{display:block;margin:auto}
.canvas svg.fits{max-width:100%;height:auto}
svg text{fill:var(--ink);text-anchor:middle;font:12px ui-monospace,monospace}
svg .name{font-size:13px;font-weight:700}
svg .caption{fill:var(--soft);font-size:11px}
.node rect,.node polygon{fill:var(--page);stroke:var(--soft);stroke-width:1.2}
.node.gate polygon{stroke:var(--ink);stroke-width:2.2}
.node.added :is(rect,polygon){fill:var(--good-wash);stroke:var(--good);stroke-width:2.2}
.node.changed :is(rect,polygon){fill:var(--warn-wash);stroke:var(--warn);stroke-width:2.2}
.node.removed :is(rect,polygon){stroke:var(--bad);stroke-dasharray:5 4}
.node.removed .name{text-decoration:line-through}
.node,.edge{scroll-margin:6rem}
.edge{color:var(--soft)}
.edge path{fill:none;stroke:currentColor;stroke-width:1.3}
.edge polygon{fill:currentColor}
.edge rect{fill:var(--panel)}
.edge text{fill:currentColor;font-size:11px}
.edge.added{color:var(--good)}
.edge.added path{stroke-width:2.2}
.edge.removed path,.edge.gap path{stroke-dasharray:5 4}
.edge.bypass{color:var(--bad)}
.edge.bypass path{stroke-width:3.6}
.entry:has(.finding :checked) :is(.node,.edge){opacity:.4}
:is(${picked}){opacity:1!important}
:is(${picked}).node :is(rect,polygon){stroke:var(--pick);stroke-width:3.6}
`;
