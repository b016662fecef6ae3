import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { JudgedTrial, UnreadTrial } from "../../server/trial.js";
import { plural } from "../../util/text.js";
import { hrefTo } from "../address.js";
import { saveFile } from "../parts/files.js";
import { Button, FailureNotice } from "../parts/layout.js";
import { ReportView, reportIn } from "../parts/report.js";
import { useIsReviewer, useVisitor } from "../service/api.js";
import { check, draft, replace, swap, type TrialQuestion } from "./draft.js";
import { showLine } from "./editor.js";

export function UnreadAnswer({ faults, isSwapped }: UnreadTrial) {
  const count = Object.values(faults).flat().length;
  return (
    <div class="notice bad" role="alert">
      <p>
        <strong>Could not check.</strong>{" "}
        {isSwapped
          ? "A patch is where the bundle belongs, and the bundle is where the patch belongs."
          : `The input has ${plural(count, "fault")}, shown under its box.`}
      </p>
      {isSwapped && <Button onClick={swap}>Swap them and check</Button>}
    </div>
  );
}

export function RepairNotice({ repair, waive }: Required<TrialQuestion>) {
  function adopt() {
    const { name } = draft.value.boxes.change;
    replace({ change: { name, text: repair.text } }, "The repair replaced your patch.");
    check({ waive });
  }
  return (
    <section class="notice plain">
      <h2>This is the verdict on the repaired patch. It gave up:</h2>
      <ul>
        {repair.changes.map((change) => (
          <li key={change}>{change}</li>
        ))}
      </ul>
      <div class="actions">
        <Button onClick={() => check({ waive })}>Back to your patch</Button>
        <Button onClick={adopt}>Make it your patch</Button>
      </div>
    </section>
  );
}

export function JudgedAnswer({ answer, question }: { answer: JudgedTrial; question: TrialQuestion }) {
  const { page, repair, result } = answer;
  const { waive } = question;
  const report = useMemo(() => reportIn(page), [page]);
  const isReviewer = useIsReviewer();
  const { caller, takesTokens } = useVisitor();
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    // A repair's verdict is read beside the two patches, so those stay in view.
    if (!question.repair) element.current?.scrollIntoView();
    element.current?.querySelector<HTMLElement>(".verdict")?.focus();
  }, [question]);

  function buttonFor({ file, line, fingerprint }: DOMStringMap) {
    if (fingerprint === undefined) {
      const changeEditor = question.repair ? "repair" : "change";
      return (
        <Button onClick={() => showLine(file === "bundle" ? "bundle" : changeEditor, Number(line))}>
          Go to line {line}
        </Button>
      );
    }
    if (!isReviewer)
      return takesTokens && !caller && <a href={hrefTo(["sign-in"], { back: "try" })}>Sign in to waive it</a>;
    return <Button onClick={() => check({ ...question, waive: [...waive, fingerprint] })}>Waive</Button>;
  }

  return (
    <div ref={element}>
      <div class="actions">
        {waive.length > 0 && (
          <Button onClick={() => check({ repair: question.repair })}>Take back {plural(waive.length, "waiver")}</Button>
        )}
        {repair && <Button onClick={() => check({ waive, repair })}>Try the repair</Button>}
        {result && "text" in result && (
          <Button onClick={() => saveFile(result.name, result.text)}>Download the patched bundle</Button>
        )}
        <Button onClick={() => saveFile("report.html", page)}>Save the report</Button>
      </div>
      {result && "failure" in result && (
        <FailureNotice doing="write the patched bundle" error={new Error(result.failure)} />
      )}
      <ReportView report={report} level={2} fill={buttonFor} />
    </div>
  );
}
