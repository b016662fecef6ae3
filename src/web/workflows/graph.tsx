import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { WorkflowDrawing } from "../../page/answers.js";
import { Loaded } from "../parts/loading.js";
import { centreInCanvas } from "../parts/report.js";
import { FIXED } from "../service/queries.js";
import { ask } from "../service/request.js";
import { bodyOf } from "../service/routes.js";

interface GraphProps {
  /** What names the bundle: its workflow and revision. */
  source: [string, number];
  bundle: string;
  /** The chosen node's place in the ceiling report's list. */
  around: number;
  chosen: string;
  onChoose: (id: string) => void;
}

/** A click on a node chooses it. The table of steps does the same for the keyboard. */
export function WorkflowGraph({ source, bundle, around, chosen, onChoose }: GraphProps) {
  const element = useRef<HTMLDivElement>(null);
  const drawing = useQuery({
    queryKey: ["graph", ...source, around],
    queryFn: ({ signal }) => ask<WorkflowDrawing>(`page/graph?around=${around}`, { body: bodyOf({ bundle }), signal }),
    placeholderData: keepPreviousData,
    ...FIXED,
  });
  useLayoutEffect(() => {
    const box = element.current?.querySelector(`[data-box="${drawing.data?.ids.indexOf(chosen)}"]`);
    box?.classList.add("chosen");
    centreInCanvas(box);
    return () => box?.classList.remove("chosen");
  }, [drawing.data, chosen]);

  function chooseAt({ target }: MouseEvent) {
    const id = drawing.data?.ids[Number((target as Element).closest<SVGElement>("[data-box]")?.dataset.box)];
    if (id !== undefined) onChoose(id);
  }

  return (
    <section class="workflow-graph">
      <h2>Graph</h2>
      <Loaded query={drawing} doing="draw the graph">
        {({ figure }) => (
          // biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: see above
          <div ref={element} onClick={chooseAt} dangerouslySetInnerHTML={{ __html: figure }} />
        )}
      </Loaded>
    </section>
  );
}
