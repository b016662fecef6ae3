import { MOST_FINDINGS } from "../../diagram.js";

/** Choosing a finding is a radio button, so the report needs no script. */
const each = (selector: (index: number) => string) =>
  Array.from({ length: MOST_FINDINGS }, (_, index) => selector(index)).join(",");
const picked = each((index) => `.entry:has(.pick${index}:checked) .f${index}`);

const GRAPH_STYLE = `
figure{margin:0}
figure>p.soft{margin:0 0 .4rem}
figcaption{margin-top:.4rem}
.canvas{max-height:80vh;overflow:auto;border:1px solid var(--line);border-radius:6px;background:var(--panel)}
.canvas svg{display:block;margin:auto}
@media(min-width:40rem){.canvas svg.fits{max-width:100%;height:auto}}
.canvas svg.narrow{max-width:100%;height:auto}
svg text{fill:var(--ink);text-anchor:middle;font:12px ui-monospace,monospace}
svg .name{font-size:13px;font-weight:700}
svg .caption{fill:var(--soft);font-size:11px}
.node rect,.node polygon{fill:var(--page);stroke:var(--soft);stroke-width:1.2}
.node.gate polygon{stroke:var(--ink);stroke-width:2.2}
.node.added :is(rect,polygon){fill:var(--good-wash);stroke:var(--good);stroke-width:2.2}
.node.changed :is(rect,polygon){fill:var(--warn-wash);stroke:var(--warn);stroke-width:2.2}
.node.removed :is(rect,polygon){stroke:var(--bad);stroke-dasharray:5 4}
.node.removed .name{text-decoration:line-through}
.edge{color:var(--soft)}
.edge path{fill:none;stroke:currentColor;stroke-width:1.3}
.edge polygon{fill:currentColor}
.edge rect{fill:var(--panel)}
.edge text{fill:currentColor;font-size:11px}
.edge.added{color:var(--good)}
.edge.added path{stroke-width:2.2}
.edge.removed path,.edge.gap path{stroke-dasharray:5 4}
.edge.direct{opacity:.35}
.edge.bypass{color:var(--bad)}
.edge.bypass path{stroke-width:3.6}
.entry:has(.finding :checked) :is(.node,.edge){opacity:.4}
:is(${picked}){opacity:1!important}
:is(${picked}).node :is(rect,polygon){stroke:var(--pick);stroke-width:3.6}
`;

const THEME = `
:root{color-scheme:light dark;--page:#fff;--panel:#f6f8fa;--ink:#1f2328;--soft:#59636e;--line:#d1d9e0;--good:#116329;--good-wash:#dafbe1;--bad:#b3161f;--bad-wash:#ffebe9;--warn:#7d4e00;--warn-wash:#fff8c5;--pick:#0550ae;--pick-wash:#ddf4ff}
@media(prefers-color-scheme:dark){:root{--page:#0d1117;--panel:#161b22;--ink:#e6edf3;--soft:#9ea7b3;--line:#3d444d;--good:#56d364;--good-wash:#12261e;--bad:#ff8b84;--bad-wash:#2d1416;--warn:#e3b341;--warn-wash:#2b2111;--pick:#79c0ff;--pick-wash:#11253d}}
*{box-sizing:border-box}
body{margin:0;background:var(--page);color:var(--ink);font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}
main{margin:0 auto;max-width:78rem;padding:1rem 1rem 3rem}
:focus-visible{outline:3px solid var(--pick);outline-offset:2px}
[tabindex="-1"]:focus{outline:none}
code,pre{font:.86em/1.5 ui-monospace,monospace}
summary{padding:.25rem 0;cursor:pointer;color:var(--soft)}
blockquote{margin:.2rem 0 .6rem;padding:.5rem .8rem;overflow:clip;border-left:3px solid var(--line);white-space:pre-wrap;unicode-bidi:plaintext}
table{width:100%;border-collapse:collapse;font-size:.93em}
th,td{padding:.4rem .6rem;border-bottom:1px solid var(--line);text-align:left;vertical-align:top}
th{overflow-wrap:normal}
.soft{color:var(--soft);font-size:.875rem;font-weight:400}
.good{--tone:var(--good);--wash:var(--good-wash)}
.warn{--tone:var(--warn);--wash:var(--warn-wash)}
.bad{--tone:var(--bad);--wash:var(--bad-wash)}
.plain{--tone:var(--soft);--wash:var(--panel)}
@media(pointer:coarse),(max-width:40rem){summary{min-height:44px;padding:.65rem 0}.finding label{min-height:44px}}
`;

const REPORT = `
.report :is(h2,h3,h4){font-size:1rem;margin:1.4rem 0 .5rem}
.report :is(h2,h3,h4) .soft{margin-left:.3rem}
.report p{margin:.3rem 0}
.report ul{margin:0;padding-left:1.2rem}
.report li{overflow:visible clip}
.report li+li{margin-top:.25rem}
.report pre{margin:.4rem 0;padding:.6rem .8rem;background:var(--panel);border-radius:6px;white-space:pre-wrap}
.report .verdict{margin:0 0 .5rem;padding:.8rem 1rem;overflow:clip;border-left:6px solid var(--tone);border-radius:6px;background:var(--wash);font-size:1.2rem;line-height:1.4;font-weight:500}
.on-approval{margin:1rem 0;padding:.5rem .8rem;border-radius:6px;background:var(--pick-wash)}
.glance{display:grid;grid-template-columns:fit-content(35%) minmax(0,1fr);margin:.5rem 0 0;border-top:1px solid var(--line)}
.glance div{display:grid;grid-column:1/3;grid-template-columns:subgrid;padding:.25rem 0;overflow:clip;border-bottom:1px solid var(--line)}
.glance dd{margin:0}
.glance dt{padding-right:1rem;font-weight:600;overflow-wrap:normal}
.verdict strong{color:var(--tone)}
.report h2.file{margin-top:2.2rem;padding-top:1rem;border-top:2px solid var(--line);font-size:1.15rem}
.columns{display:grid;gap:0 2rem;grid-template-columns:minmax(0,1fr)}
@media(min-width:58rem){.columns:has(.drawing){grid-template-columns:minmax(0,1fr) minmax(0,1fr);grid-template-rows:auto 1fr}.drawing{grid-area:1/2/3;align-self:start;position:sticky;top:0}.drawing:has([open]){position:static}}
@media(max-width:57.99rem){.drawing:has(.bypass){order:-1}}
@media(max-width:40rem){.report .verdict{padding:.5rem .7rem;font-size:1rem}.glance{font-size:.875rem;line-height:1.35}.glance div{display:block}.glance dt{float:left;padding-right:.5rem}}
.report :is(ul.cards,ul.parts,ul.operations){padding:0;list-style:none}
.finding{margin-bottom:.5rem;padding:.6rem .8rem;border:1px solid var(--line);border-radius:6px}
.finding label{display:flex;gap:.6rem;align-items:baseline;cursor:pointer}
.finding input{flex:none;margin:0;translate:0 1px}
.finding summary{font-size:.875rem}
.finding:has(:checked){border-color:var(--pick);box-shadow:inset 4px 0 var(--pick)}
.kind{padding:.1em .4em;border:1px solid var(--line);border-radius:4px;background:var(--panel);white-space:nowrap}
span.kind{font-size:.8em;font-weight:600}
.route{font:.8rem/1.7 ui-monospace,monospace}
.claim blockquote{max-height:12rem;overflow:auto;border-radius:0 6px 6px 0;background:var(--panel);font-style:italic}
ins{background:var(--good-wash);color:var(--good)}
del{background:var(--bad-wash);color:var(--bad)}
td :is(ins,del){display:table}
.diff del+ins{margin-left:.3em}
.parts details{margin-bottom:.5rem;border:1px solid var(--line);border-radius:6px}
.parts summary{padding-inline:.8rem;border-radius:6px;background:var(--panel);color:var(--ink);outline-offset:-3px}
.parts code{font-weight:700}
.report .parts p{margin:.5rem .8rem}
.report pre.lines{margin:0;padding:.3rem 0;border-top:1px solid var(--line);border-radius:0;background:none}
.lines>*{display:block;padding:0 .8rem;text-decoration:none}
.lines span{color:var(--soft)}
.extras{margin-top:1rem}
.report .unjudged{margin-top:1rem}
`;

/** The look of a report, in the file and in the review app. */
export const REPORT_STYLE = THEME + REPORT + GRAPH_STYLE;
