const editor = (id: string, title: string, placeholder: string) => `
<div class="editor" id="${id}-editor">
<div class="bar"><label for="${id}">${title}</label><label class="button">Open a file<input type="file" id="${id}-file" aria-label="Open a file as the ${title.toLowerCase()}"></label></div>
<textarea id="${id}" spellcheck="false" autocomplete="off" autocapitalize="off" wrap="off" placeholder="${placeholder}" aria-describedby="${id}-faults"></textarea>
<ul class="faults" id="${id}-faults"></ul>
</div>`;

/** The review page. Its addresses are relative, so it works under any prefix, with or without a last slash. */
export function pageHtml(url: string): string {
  const lastSegment = new URL(url).pathname.split("/").at(-1);
  return pageWithFilesIn(lastSegment ? `./${lastSegment.replace(/[^\w%.~-]/g, encodeURIComponent)}/` : "");
}

const pageWithFilesIn = (folder: string) => `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>patchgate</title><link rel="icon" href="data:,"><link rel="stylesheet" href="${folder}page.css"><script type="module" src="${folder}page.js"></script></head>
<body>
<header><p><strong>patchgate</strong> <span class="soft">What does this change make newly possible?</span></p>
<p id="examples" role="group" aria-label="Examples"><span class="soft">Examples:</span></p></header>
<form id="form">
<div class="editors">
${editor("bundle", "Bundle", "Paste or drop the bundle as it is now")}
${editor("change", "Patch or second bundle", "Paste or drop a patch, or the changed bundle")}
${editor("ceiling", "Ceiling (optional)", "Paste or drop a parent ceiling")}
</div>
<p id="token-row" hidden><label for="token">This service needs its token</label> <input id="token" type="password" autocomplete="off"></p>
<p class="actions"><button class="primary">Check</button><button type="button" id="repair" hidden>Try the repair</button><button type="button" id="download" hidden>Download the patched bundle</button></p>
</form>
<p id="status" role="status"></p>
<main id="report" class="report"></main>
<noscript>This page needs JavaScript. The same report comes from the API with ?format=html.</noscript>
</body></html>
`;

export const PAGE_STYLE = `
[hidden]{display:none!important}
header{display:flex;flex-wrap:wrap;gap:.3rem 2rem;justify-content:space-between;align-items:center;margin-bottom:.6rem}
header p,.actions{display:flex;flex-wrap:wrap;gap:.5rem;align-items:baseline;margin:0}
header strong{font-size:1.3rem}
button,.button,#token{padding:.3rem .7rem;border:1px solid var(--line);border-radius:6px;background:var(--panel);color:inherit;font:inherit;font-size:.9rem}
button,.button{cursor:pointer}
button.primary{padding-inline:1.4rem;border-color:var(--pick);background:var(--pick);color:var(--page);font-weight:600}
.button{position:relative;padding:.1rem .6rem;font-size:.8rem}
.button input{position:absolute;inset:0;width:100%;opacity:0;cursor:pointer}
.button:has(:focus-visible){outline:3px solid var(--pick);outline-offset:2px}
.editors{display:grid;gap:.6rem 1rem;grid-template-columns:repeat(auto-fit,minmax(min(17rem,100%),1fr));margin-bottom:.6rem}
.bar{display:flex;justify-content:space-between;align-items:center;margin-bottom:.3rem;font-weight:600}
.bar .button{font-weight:400}
textarea{display:block;width:100%;height:8rem;padding:.5rem;border:1px solid var(--line);border-radius:6px;background:var(--panel);color:inherit;font:13px/1.4 ui-monospace,monospace;resize:vertical}
textarea[aria-invalid]{border:2px solid var(--bad)}
.faults{margin:0;padding:0;list-style:none;font-size:.9rem;overflow-wrap:anywhere}
.faults li{margin-top:.4rem;padding:.4rem .6rem;border-left:4px solid var(--bad);border-radius:4px;background:var(--bad-wash)}
.faults button{margin-right:.4rem;padding:0 .4rem}
#status{margin:.6rem 0;overflow-wrap:anywhere}
.verdict:focus{outline:none}
`;
