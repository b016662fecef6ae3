import { skipToken, useQuery } from "@tanstack/preact-query";
import type { TrialRequest } from "../../schema/requests.js";
import type { TrialAnswer } from "../../server/trial.js";
import { Button, FailureNotice, Heading, submitting, Waiting } from "../parts/layout.js";
import { ask, notOurAnswer, useVisitor } from "../service/api.js";
import { SignInForm } from "../sign-in.js";
import { JudgedAnswer, RepairNotice, UnreadAnswer } from "./answer.js";
import {
  type BoxTexts,
  check,
  draft,
  EXAMPLES,
  forgetHistory,
  isAtRisk,
  redo,
  replace,
  replaced,
  type TrialQuestion,
  undo,
} from "./draft.js";
import { CeilingBox, Editor, InputBox } from "./editor.js";

async function askTrial(boxes: BoxTexts, { waive, repair }: TrialQuestion, signal: AbortSignal): Promise<TrialAnswer> {
  const repaired = repair && { change: { name: "", text: repair.text }, gave_up: repair.changes };
  const request: TrialRequest = { ...boxes, waive, ...repaired };
  const answer = await ask<TrialAnswer>("page/trial", { body: JSON.stringify(request), signal });
  if ("page" in answer || "faults" in answer) return answer;
  throw notOurAnswer();
}

function Examples() {
  function load(name: string, boxes: BoxTexts) {
    replace(boxes, `The example “${name}” replaced your work.`, true);
    check();
  }
  return (
    <div class="actions">
      <span class="soft">Examples:</span>
      {Object.entries(EXAMPLES).map(([name, boxes]) => (
        <Button key={name} onClick={() => load(name, boxes)}>
          {name}
        </Button>
      ))}
    </div>
  );
}

function Reminders() {
  const { earlier, later, news } = replaced.value;
  return (
    <>
      {earlier.length + later.length > 0 && (
        <p class="notice plain row" role="status">
          <span>{news}</span>
          {earlier.length > 0 && <Button onClick={undo}>Undo</Button>}
          {later.length > 0 && <Button onClick={redo}>Redo</Button>}
          <Button onClick={forgetHistory}>Dismiss</Button>
        </p>
      )}
      {isAtRisk.value && (
        <p class="notice warn" role="status">
          This browser cannot keep texts this large, so a reload would empty the boxes.
        </p>
      )}
    </>
  );
}

export function TrialScreen() {
  const { boxes, question } = draft.value;
  const { isLockedOut } = useVisitor();
  const { data: answer, error } = useQuery({
    queryKey: ["trial", question?.id],
    queryFn: question ? ({ signal }) => askTrial(boxes, question, signal) : skipToken,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const faults = answer && "faults" in answer ? answer.faults : undefined;
  const again = () => check(question);
  const checkOnModEnter = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    check();
  };

  return (
    <>
      <div class="heading">
        <Heading>Try a change</Heading>
        <Examples />
      </div>
      <Reminders />
      <form onSubmit={submitting(() => check())} onKeyDown={checkOnModEnter}>
        <div class="boxes">
          <InputBox
            box="bundle"
            title="Workflow"
            hint="Paste or drop the workflow, as JSON or YAML"
            faults={faults?.bundle}
          />
          <InputBox
            box="change"
            title="Patch or changed workflow"
            hint="Paste or drop a patch, or the changed workflow"
            faults={faults?.change}
          />
          {question?.repair && (
            <div class="box" id="repair-box">
              <div class="heading">
                <strong>Repaired patch</strong>
              </div>
              <Editor name="repair" label="Repaired patch" text={question.repair.text} />
            </div>
          )}
        </div>
        <CeilingBox faults={faults?.ceiling} />
        <div class="actions">
          <button type="submit" class="primary">
            Check
          </button>
          <span class="soft">
            It says what the change makes newly possible{boxes.ceiling.text.trim() && ", under the ceiling above"}. The
            service stores nothing.
          </span>
        </div>
      </form>
      {question?.repair && <RepairNotice {...question} repair={question.repair} />}
      {question && !answer && !error && <Waiting key={question.id} label="Checking…" retry={again} />}
      {error && <FailureNotice doing="check" error={error} retry={again} />}
      {isLockedOut && <SignInForm />}
      {answer && "faults" in answer && <UnreadAnswer {...answer} />}
      {question && answer && "page" in answer && <JudgedAnswer key={question.id} answer={answer} question={question} />}
    </>
  );
}
