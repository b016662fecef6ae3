import { decode } from "../input/decode.js";
import type { Fault } from "../schema/report.js";

export const byId = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;

/** One text box, which takes a paste, a drop or a picked file, and shows its own faults. */
export class Editor {
  readonly #box: HTMLTextAreaElement;
  readonly #faults: HTMLElement;
  readonly #onEdit: () => void;

  constructor(id: string, onEdit: () => void) {
    this.#box = byId(id);
    this.#faults = byId(`${id}-faults`);
    this.#onEdit = onEdit;
    const picker = byId<HTMLInputElement>(`${id}-file`);
    const area = byId(`${id}-editor`);
    this.#box.addEventListener("input", onEdit);
    picker.addEventListener("change", async () => {
      await this.#open(picker.files?.[0]);
      picker.value = "";
    });
    area.addEventListener("dragover", (event) => event.preventDefault());
    area.addEventListener("drop", (event) => {
      const file = event.dataTransfer?.files[0];
      if (file) event.preventDefault();
      void this.#open(file);
    });
  }

  get text(): string {
    return this.#box.value;
  }

  set text(text: string) {
    this.#box.value = text;
    this.showFaults([]);
    this.#onEdit();
  }

  async #open(file: File | undefined): Promise<void> {
    try {
      if (file) this.text = decode(new Uint8Array(await file.arrayBuffer()));
    } catch {
      this.showFaults([
        { pointer: "", op_index: null, message: "The file is not text.", hint: "Open a JSON file, saved as UTF-8." },
      ]);
    }
  }

  showFaults(faults: Fault[]): void {
    if (faults.length > 0) this.#box.setAttribute("aria-invalid", "true");
    else this.#box.removeAttribute("aria-invalid");
    this.#faults.replaceChildren(
      ...faults.map(({ message, hint, line }) => {
        const item = document.createElement("li");
        if (line !== undefined) {
          const link = Object.assign(document.createElement("button"), { type: "button", textContent: `Line ${line}` });
          link.addEventListener("click", () => this.selectLine(line));
          item.append(link);
        }
        item.append(`${message} ${hint}`);
        return item;
      }),
    );
  }

  selectLine(line: number): void {
    const lines = this.text.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    this.#box.focus();
    this.#box.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    this.#box.scrollTop = (line - 3) * Number.parseFloat(getComputedStyle(this.#box).lineHeight);
  }
}
