import { applyEdits, findNodeAtLocation, format, parseTree } from "jsonc-parser";
import type { Problem } from "../schema/report.js";
import { byId, Editor } from "./editor.js";
import { EXAMPLES } from "./examples.js";
import { followLinks } from "./links.js";
import { showReport } from "./report.js";

// Runs in the browser. Texts go to the service as typed, and the service renders the report, so no rule lives here.

const status = byId("status");
const report = byId("report");
const token = byId<HTMLInputElement>("token");
const repairButton = byId("repair");
const downloadButton = byId("download");
const bundle = new Editor("bundle", forgetReport);
const change = new Editor("change", forgetReport);
const ceiling = new Editor("ceiling", forgetReport);
const EDITORS = { bundle, before: bundle, patch: change, after: change, parent_ceiling: ceiling };

/** Counts edits, so that an answer about earlier texts is never shown beside newer ones. */
let edition = 0;

function forgetReport(): void {
  edition++;
  report.replaceChildren();
  status.textContent = "";
  repairButton.hidden = true;
  downloadButton.hidden = true;
}

function isComparison(): boolean {
  const root = parseTree(change.text);
  return root !== undefined && findNodeAtLocation(root, ["workflow"]) !== undefined;
}

function showProblem({ status: code, detail, errors = [] }: Problem): void {
  const editorOf = (pointer: string) => Object.entries(EDITORS).find(([key]) => pointer.split("/")[1] === key)?.[1];
  for (const editor of [bundle, change, ceiling])
    editor.showFaults(errors.filter(({ pointer }) => editorOf(pointer) === editor));
  status.textContent = `Could not check: ${code === 401 ? "enter the token, then check again." : detail.replace(/ See errors.*/, "")}`;
  const [first] = errors;
  if (first?.line !== undefined) editorOf(first.pointer)?.selectLine(first.line);
  if (code !== 401) return;
  byId("token-row").hidden = false;
  token.focus();
}

/** The answer's text, or undefined once the reason that there is none has been shown. */
async function post(route: string): Promise<string | undefined> {
  const asked = edition;
  const sides = isComparison()
    ? { before: bundle.text, after: change.text }
    : { bundle: bundle.text, patch: change.text };
  const body = JSON.stringify({ ...sides, parent_ceiling: ceiling.text.trim() === "" ? undefined : ceiling.text });
  try {
    const response = await fetch(new URL(route, import.meta.url), {
      method: "POST",
      body,
      headers: token.value ? { authorization: `Bearer ${token.value}` } : {},
    });
    const text = await response.text();
    if (asked !== edition) return undefined;
    if (response.ok) return text;
    showProblem(JSON.parse(text));
  } catch {
    status.textContent = "Could not check: the service did not answer.";
  }
  return undefined;
}

async function check(): Promise<void> {
  forgetReport();
  for (const editor of [bundle, change, ceiling]) editor.showFaults([]);
  status.textContent = "Checking…";
  const page = await post(`v1/${isComparison() ? "bundles/compare" : "patches/validate"}?format=html`);
  if (page === undefined) return;
  showReport(page);
  status.textContent = "";
  repairButton.hidden = !report.querySelector(".repair");
  downloadButton.hidden = isComparison() || !report.querySelector("h1.accepted");
  report.querySelector("h1")?.focus();
}

/** Cut from the answer's text and not parsed, so that every number keeps its digits. */
function partOf(answer: string, ...path: string[]): string {
  const root = parseTree(answer);
  const { offset = 0, length = 0 } = (root && findNodeAtLocation(root, path)) ?? {};
  const text = answer.slice(offset, offset + length);
  return `${applyEdits(text, format(text, undefined, { tabSize: 2, insertSpaces: true, eol: "\n" }))}\n`;
}

repairButton.addEventListener("click", async () => {
  const answer = await post("v1/patches/validate?view=brief");
  if (answer === undefined) return;
  change.text = partOf(answer, "repair", "patch");
  await check();
});

downloadButton.addEventListener("click", async () => {
  const answer = await post("v1/patches/apply?view=brief");
  if (answer === undefined) return;
  const href = URL.createObjectURL(new Blob([partOf(answer, "bundle")], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: "patched.bundle.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
});

// The style sheet marks the chosen finding. In a tall graph it must also be brought into view.
report.addEventListener("change", ({ target }) => {
  const marked = `.${(target as HTMLElement).className.replace("pick", "f")}`;
  const focus = report.querySelector(`.edge.added${marked}`) ?? report.querySelector(`.node${marked}`);
  focus?.scrollIntoView({ block: "nearest", inline: "nearest" });
});

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  void check();
});

byId("form").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void check();
});

for (const [name, example] of Object.entries(EXAMPLES)) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: name });
  button.addEventListener("click", () => {
    bundle.text = JSON.stringify(example.bundle, null, 2);
    change.text = JSON.stringify(example.change, null, 2);
    ceiling.text = JSON.stringify(example.ceiling, null, 2) ?? "";
    void check();
  });
  byId("examples").append(button);
}

// An empty question tells whether a token is needed, so that the page asks before anything is pasted.
void fetch(new URL("schemas", import.meta.url), { method: "HEAD" }).then(({ status: code }) => {
  if (code === 401) byId("token-row").hidden = false;
});

followLinks();
