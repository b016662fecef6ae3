import { type ComponentChildren, createPortal } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { notOurAnswer } from "../service/api.js";

/** A report that the service rendered: the same page that `?format=html` gives. */
export interface RenderedReport {
  page: string;
  /** The content of its `main`. */
  markup: string;
  /** Of a pending proposal: the hash of exactly the review that this page shows. */
  reviewHash: string | null;
  /** The stored revision that it compares with, if any. */
  revision: number | null;
}

const MAIN = /<main class="report" data-review-hash="([^"]*)" data-revision="(\d*)">(.*)<\/main>/s;

export function reportIn(page: string): RenderedReport {
  const [, reviewHash, revision, markup] = MAIN.exec(page) ?? [];
  if (markup === undefined) throw notOurAnswer();
  return { page, markup, reviewHash: reviewHash || null, revision: Number(revision) || null };
}

/** One part of a report, to show in another place. It is empty if the report has none. */
export function ReportPart({ report, part }: { report: RenderedReport; part: "on-approval" | "diffs" }) {
  const markup = useMemo(() => {
    const whole = Object.assign(document.createElement("template"), { innerHTML: report.markup });
    const found = whole.content.querySelector(`.${part}`);
    found?.querySelector("h2")?.remove();
    return found?.outerHTML ?? "";
  }, [report, part]);
  return <div class="report" dangerouslySetInnerHTML={{ __html: markup }} />;
}

/** Scrolls only the drawing, and not the page. */
function centreInCanvas(part: Element | null | undefined): void {
  const canvas = part?.closest(".canvas");
  if (!part || !canvas) return;
  const middleOf = (element: Element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return { x: x + width / 2, y: y + height / 2 };
  };
  canvas.scrollBy(middleOf(part).x - middleOf(canvas).x, middleOf(part).y - middleOf(canvas).y);
}

function showFinding(report: Element | null, index: string): void {
  const canvas = report?.querySelector(".canvas");
  centreInCanvas(canvas?.querySelector(`.edge.added.f${index}`) ?? canvas?.querySelector(`.node.f${index}`));
}

interface ReportProps {
  report: RenderedReport;
  /** The level of its first heading in this screen. */
  level: number;
  /** What to put in each of the report's slots, by the slot's data. */
  fill?: (data: DOMStringMap) => ComponentChildren;
}

export function ReportView({ report, level, fill }: ReportProps) {
  const element = useRef<HTMLDivElement>(null);
  const [slots, setSlots] = useState<HTMLElement[]>([]);
  const markup = useMemo(
    () => report.markup.replace(/(?<=<\/?h)[12]/g, (own) => String(Number(own) + level - 1)),
    [report, level],
  );
  useLayoutEffect(() => {
    setSlots([...(element.current?.querySelectorAll<HTMLElement>(".slot") ?? [])]);
    showFinding(element.current, "0");
  }, [markup]);
  return (
    <>
      <div
        class="report"
        ref={element}
        onChange={({ target }) => showFinding(element.current, (target as HTMLInputElement).value)}
        dangerouslySetInnerHTML={{ __html: markup }}
      />
      {fill && slots.map((slot) => createPortal(fill(slot.dataset), slot))}
    </>
  );
}
