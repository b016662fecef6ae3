import { useEffect, useState } from "preact/hooks";
import { decode } from "../../input/decode.js";
import type { BoxName } from "../../page/answers.js";
import type { Fault } from "../../schema/report.js";
import { show } from "../../support/words.js";
import { FileButton, takingDrops } from "../parts/files.js";
import { draft, edit, forgetAnswer, replace } from "./draft.js";
import { Editor, showLine } from "./editor.js";

interface BoxProps {
  box: BoxName;
  title: string;
  hint: string;
  faults: Fault[] | undefined;
}

/** One input of a trial. It takes typing, a paste, a drop or a chosen file, and shows its own faults. */
export function InputBox({ box, title, hint, faults = [] }: BoxProps) {
  const { boxes, question } = draft.value;
  const file = boxes[box];
  const [refused, setRefused] = useState<{ message: string; beside: object }>();

  async function open(chosen: File) {
    try {
      const text = decode(new Uint8Array(await chosen.arrayBuffer()));
      replace({ [box]: { name: chosen.name, text } }, `${show(chosen.name)} replaced your text.`);
    } catch (error) {
      forgetAnswer();
      const message = `${show(chosen.name)} was not opened, so the box is as it was. ${(error as Error).message}`;
      setRefused({ message: `${message} Open a JSON or YAML file that is saved as UTF-8.`, beside: draft.value });
    }
  }

  // It goes with the next edit or check, so that it never stands beside a verdict.
  const refusal = !question && refused?.beside === draft.value && refused.message;
  return (
    <div class={faults.length > 0 ? "box faulty" : "box"} id={`${box}-box`} {...takingDrops(open)}>
      <div class="heading">
        <span>
          <strong>{title}</strong> {file.name && <span class="soft">{show(file.name)}</span>}
        </span>
        <FileButton label={`Open a file as the ${title.toLowerCase()}`} onFile={open}>
          Open a file
        </FileButton>
      </div>
      <Editor
        name={box}
        label={title}
        hint={hint}
        text={file.text}
        onEdit={(text, isAllNew) => edit(box, { name: isAllNew ? "" : file.name, text })}
      />
      {refusal && (
        <p class="notice bad" role="alert">
          {refusal}
        </p>
      )}
      {faults.map(({ message, hint: advice, line, pointer }) => (
        <p key={`${pointer} ${line} ${message}`} class="notice bad fault">
          {line !== undefined && (
            <button type="button" onClick={() => showLine(box, line)}>
              Line {line}
            </button>
          )}{" "}
          {message} {advice}
        </p>
      ))}
    </div>
  );
}

/** Folded away, unless it has a text that bears on the verdict. */
export function CeilingBox({ faults }: Pick<BoxProps, "faults">) {
  const hasText = draft.value.boxes.ceiling.text !== "";
  const [isOpen, setIsOpen] = useState(hasText);
  useEffect(() => {
    if (hasText) setIsOpen(true);
  }, [hasText, faults]);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>A ceiling ({hasText ? "in use" : "optional"})</summary>
      <InputBox box="ceiling" title="Ceiling" hint="Paste or drop a parent ceiling" faults={faults} />
    </details>
  );
}
