import { MOST_FINDINGS } from "../../../report/diagram/diagram.js";

/** Choosing a finding is a radio button, so the report needs no script. */
const each = (selector: (index: number) => string) =>
  Array.from({ length: MOST_FINDINGS }, (_, index) => selector(index)).join(",");
const picked = each((index) => `.entry:has(.pick${index}:checked) .f${index}`);

export const GRAPH_STYLE = `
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
.edge.bypass{color:var(--bad)}
.edge.bypass path{stroke-width:3.6}
.entry:has(.finding :checked) :is(.node,.edge){opacity:.4}
:is(${picked}){opacity:1!important}
:is(${picked}).node :is(rect,polygon){stroke:var(--pick);stroke-width:3.6}
`;
