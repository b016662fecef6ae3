import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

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
