import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { signal } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { BoxName } from "../../server/trial.js";
import { decode } from "../../util/decode.js";
import type { Fault } from "../../util/errors.js";
import { show } from "../../util/text.js";
import { FileButton, takingDrops } from "../parts/files.js";
import { Button } from "../parts/layout.js";
import { draft, edit, forgetAnswer, replace } from "./draft.js";

/** The line that was last asked for. The editor of that name selects it. */
const wantedLine = signal<{ editor: string; line: number } | undefined>(undefined);

export function showLine(editor: string, line: number): void {
  wantedLine.value = { editor, line };
}

interface EditorProps {
  name: string;
  label: string;
  hint?: string;
  text: string;
  /** Without it the text cannot be edited. `isAllNew` tells that nothing of the old text is left. */
  onEdit?: (text: string, isAllNew: boolean) => void;
}

/** Tab is left to the browser, so that the keyboard can leave. JSON is highlighted as the YAML that it is. */
const extensionsFor = ({ name, label, hint = "", onEdit }: EditorProps): Extension => [
  EditorView.cspNonce.of(document.querySelector<HTMLElement>("[nonce]")?.nonce ?? ""),
  EditorView.contentAttributes.of({ id: `${name}-text`, "aria-label": label, tabindex: "0" }),
  EditorState.readOnly.of(!onEdit),
  lineNumbers(),
  history(),
  bracketMatching(),
  highlightSpecialChars({ addSpecialChars: /[\p{Cf}\p{Default_Ignorable_Code_Point}]/u }),
  placeholder(hint),
  yaml(),
  syntaxHighlighting(classHighlighter),
  // Mod-Enter is the form's: it checks.
  keymap.of([...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap, ...searchKeymap]),
];

function selectLine(view: EditorView, line: number): void {
  const { from, to } = view.state.doc.line(Math.min(line, view.state.doc.lines));
  view.focus();
  view.dom.scrollIntoView({ block: "nearest" });
  view.dispatch({ selection: { anchor: to, head: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
}

export function Editor(props: EditorProps) {
  const { name, text } = props;
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | undefined>(undefined);
  const latest = useRef(props);
  /** What the editor holds, as it was given or typed. The editor's own copy has lost any CRLF. */
  const held = useRef(text);
  latest.current = props;

  useLayoutEffect(() => {
    const onTyping = EditorView.updateListener.of(({ docChanged, state, startState, changes, transactions }) => {
      if (!docChanged || transactions.some((each) => each.isUserEvent("given"))) return;
      let isAllNew = false;
      changes.iterChangedRanges((from, to) => {
        isAllNew = to - from === startState.doc.length;
      });
      held.current = state.doc.toString();
      latest.current.onEdit?.(held.current, isAllNew);
    });
    const extensions = [extensionsFor(latest.current), onTyping];
    view.current = new EditorView({ doc: held.current, extensions, parent: parent.current ?? undefined });
    return () => view.current?.destroy();
  }, []);

  useLayoutEffect(() => {
    if (text === held.current || !view.current) return;
    held.current = text;
    const changes = { from: 0, to: view.current.state.doc.length, insert: text };
    view.current.dispatch({ changes, selection: { anchor: 0 }, userEvent: "given" });
    view.current.scrollDOM.scrollTo(0, 0);
  }, [text]);

  const wanted = wantedLine.value;
  useLayoutEffect(() => {
    if (wanted?.editor !== name || !view.current) return;
    wantedLine.value = undefined;
    selectLine(view.current, wanted.line);
  }, [wanted, name]);

  return <div class="editor" ref={parent} />;
}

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
        onEdit={(text, isAllNew) => edit(box, { name: isAllNew ? "" : file.name, text }, isAllNew)}
      />
      {refusal && (
        <p class="notice bad" role="alert">
          {refusal}
        </p>
      )}
      {faults.map(({ message, hint: advice, line, pointer }) => (
        <p key={`${pointer} ${line} ${message}`} class="notice bad fault">
          {line !== undefined && <Button onClick={() => showLine(box, line)}>Line {line}</Button>} {message} {advice}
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
      <InputBox box="ceiling" title="Ceiling" hint="Paste or drop a ceiling" faults={faults} />
    </details>
  );
}
