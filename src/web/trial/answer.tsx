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
          ? "A patch is where the workflow belongs, and the workflow is where the patch belongs."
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
      <h2>Below is the verdict on the repair, and not on your patch</h2>
      <div class="actions">
        <Button onClick={() => check({ waive })}>Back to your patch</Button>
        <Button onClick={adopt}>Make it your patch</Button>
      </div>
    </section>
  );
}

/** For someone who cannot waive in the app. */
function HowToWaive({ fingerprint }: { fingerprint: string }) {
  const { caller, takesTokens } = useVisitor();
  return (
    <>
      {takesTokens && !caller && <a href={hrefTo(["sign-in"], { back: "try" })}>Sign in to waive it</a>}
      <details>
        <summary>How to waive it</summary>
        <p>
          Only a reviewer can waive it here.{" "}
          {!takesTokens && (
            <>
              This service has none: start it with <code>PATCHGATE_REVIEWER_TOKEN</code> set, and sign in with that.{" "}
            </>
          )}
          On the command line, add <code>--waive {fingerprint}</code>. To waive it for good, add this to{" "}
          <code>waivers</code> in <code>patchgate.config.json</code>:
        </p>
        <pre>{JSON.stringify({ fingerprint, reason: "Why it is safe" })}</pre>
      </details>
    </>
  );
}

export function JudgedAnswer({ answer, question }: { answer: JudgedTrial; question: TrialQuestion }) {
  const { page, repair, result } = answer;
  const { waive } = question;
  const report = useMemo(() => reportIn(page), [page]);
  const isReviewer = useIsReviewer();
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
        <Button onClick={() => showLine(file === "workflow" ? "bundle" : changeEditor, Number(line))}>
          Go to line {line}
        </Button>
      );
    }
    if (!isReviewer) return <HowToWaive fingerprint={fingerprint} />;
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
          <Button onClick={() => saveFile(result.name, result.text)}>Download the patched workflow</Button>
        )}
        <Button onClick={() => saveFile(question.repair ? "report-on-repair.html" : "report.html", page)}>
          Save the report
        </Button>
      </div>
      {result && "failure" in result && (
        <FailureNotice doing="write the patched workflow" error={new Error(result.failure)} />
      )}
      <ReportView report={report} level={2} fill={buttonFor} />
    </div>
  );
}
