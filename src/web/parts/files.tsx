import { useMutation } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { Button, FailureNotice } from "./layout.js";

/** Long enough for the browser to start saving. */
const LINK_LIFE_MS = 60_000;

/** A workflow's id can be part of a file's name, so only its plain characters are kept. */
export const asFileName = (name: string): string => name.replace(/[^\p{L}\p{N}._ -]/gu, "_");

export function saveFile(name: string, content: string | Blob): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: asFileName(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), LINK_LIFE_MS);
}

interface DownloadProps {
  name: string;
  load: () => Promise<string | Blob>;
  /** What ends "Download the …". */
  what: string;
}

/** A plain link would carry no token. */
export function DownloadButton({ name, load, what }: DownloadProps) {
  const { mutate, error, isPending } = useMutation({ mutationFn: load, onSuccess: (text) => saveFile(name, text) });
  return (
    <>
      <Button aria-label={`Download the ${what}`} aria-busy={isPending} onClick={() => mutate()}>
        <span class="download">{what}</span>
      </Button>
      {error && <FailureNotice doing={`download the ${what}`} error={error} retry={() => mutate()} />}
    </>
  );
}

type OnFiles = (first: File, ...others: File[]) => void;

interface FileButtonProps {
  label: string;
  onFile: OnFiles;
  multiple?: boolean;
  children: ComponentChildren;
}

export const FileButton = ({ label, onFile, multiple, children }: FileButtonProps) => (
  <label class="button file">
    {children}
    <input
      type="file"
      multiple={multiple}
      aria-label={label}
      onChange={({ currentTarget: input }) => {
        const [first, ...others] = input.files ?? [];
        if (first) onFile(first, ...others);
        // Otherwise choosing the same file again would do nothing.
        input.value = "";
      }}
    />
  </label>
);

/** Props for an element that takes a dropped file before anything inside it does. */
export const takingDrops = (onFile: OnFiles) => ({
  onDragOver(event: DragEvent) {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  },
  onDropCapture(event: DragEvent) {
    const [file, ...others] = event.dataTransfer?.files ?? [];
    if (!file) return;
    event.preventDefault();
    event.stopPropagation();
    onFile(file, ...others);
  },
});
