// A workflow's graph, to pan and zoom. The service lays it out.

import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { WorkflowDrawing } from "../../server/trial.js";
import { member } from "../../util/values.js";
import { queryText } from "../address.js";
import { Button, Loaded } from "../parts/layout.js";
import { ask, bodyOf } from "../service/api.js";

/** Any smaller, and a name cannot be read. */
const READABLE = 0.8;
const ZOOM_STEP = 1.5;
const PAN_STEP = 80;

type Viewport = ReturnType<typeof viewportOn>;

function viewportOn(canvas: HTMLElement) {
  const svg = canvas.querySelector("svg") as SVGSVGElement;
  const content = svg.querySelector("g") as SVGGElement;
  const { width, height } = svg.viewBox.baseVal;
  svg.removeAttribute("viewBox");
  const fitting = () => Math.min(1, canvas.clientWidth / width, canvas.clientHeight / height);
  const behaviour = zoom<HTMLElement, unknown>()
    .scaleExtent([Math.min(fitting(), 0.5), 2])
    .translateExtent([
      [0, 0],
      [width, height],
    ])
    // The wheel alone goes on scrolling the page. A pinch on a trackpad comes as a wheel with Ctrl.
    .filter((event: MouseEvent) => (event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button))
    .wheelDelta(({ deltaY, deltaMode }: WheelEvent) =>
      Math.max(-0.5, Math.min(0.5, -deltaY * (deltaMode ? 0.1 : 0.01))),
    )
    .clickDistance(4)
    .on("zoom", ({ transform }: D3ZoomEvent<HTMLElement, unknown>) =>
      content.setAttribute("transform", String(transform)),
    );
  const view = select(canvas).call(behaviour);
  const scale = () => content.transform.baseVal.consolidate()?.matrix.a ?? 1;
  const centre = (x: number, y: number, to: number) => {
    view.call(behaviour.transform, zoomIdentity.scale(to)).call(behaviour.translateTo, x, y);
  };
  const fit = () => centre(width / 2, height / 2, fitting());
  centre(width / 2, 0, Math.max(fitting(), READABLE));
  return {
    fit,
    zoomBy: (factor: number) => void view.call(behaviour.scaleBy, factor),
    panBy: (x: number, y: number) => void view.call(behaviour.translateBy, x / scale(), y / scale()),
    /** It moves only if the box cannot be read where it is. */
    bringIntoView(box: SVGGElement) {
      const [inner, outer] = [box.getBoundingClientRect(), canvas.getBoundingClientRect()];
      const isInside =
        inner.left >= outer.left &&
        inner.right <= outer.right &&
        inner.top >= outer.top &&
        inner.bottom <= outer.bottom;
      const { e: x = 0, f: y = 0 } = box.transform.baseVal.consolidate()?.matrix ?? {};
      if (!isInside || scale() < READABLE - 0.01) centre(x, y, Math.max(scale(), READABLE));
    },
  };
}

const KEYS: Record<string, (viewport: Viewport) => void> = {
  ArrowLeft: ({ panBy }) => panBy(PAN_STEP, 0),
  ArrowRight: ({ panBy }) => panBy(-PAN_STEP, 0),
  ArrowUp: ({ panBy }) => panBy(0, PAN_STEP),
  ArrowDown: ({ panBy }) => panBy(0, -PAN_STEP),
  "+": ({ zoomBy }) => zoomBy(ZOOM_STEP),
  "-": ({ zoomBy }) => zoomBy(1 / ZOOM_STEP),
  "0": ({ fit }) => fit(),
};

interface GraphProps {
  workflow: string;
  revision: number;
  /** The revision, as JSON. */
  text: string;
  chosen: string;
  onChoose: (id: string) => void;
}

/** A click on a node chooses it. The table of steps does the same for the keyboard. */
export function WorkflowGraph({ workflow, revision, text, chosen, onChoose }: GraphProps) {
  const element = useRef<HTMLDivElement>(null);
  const viewport = useRef<Viewport | undefined>(undefined);
  // It matters only for a graph that is too large to draw whole, and so changes only once the chosen node is not drawn.
  const [around, setAround] = useState(chosen);
  const query = useQuery({
    queryKey: ["graph", workflow, revision, around],
    queryFn: ({ signal }) =>
      ask<WorkflowDrawing>(`page/graph${queryText({ workflow, around })}`, {
        body: bodyOf({ bundle: text }),
        signal,
      }),
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
  });
  const { figure, ids } = query.data ?? {};
  useLayoutEffect(() => {
    const canvas = element.current?.querySelector<HTMLElement>(".canvas");
    viewport.current = canvas ? viewportOn(canvas) : undefined;
  }, [figure]);
  useLayoutEffect(() => {
    const box = element.current?.querySelector<SVGGElement>(`[data-box="${ids?.indexOf(chosen)}"]`);
    if (ids && !box) setAround(chosen);
    if (box) viewport.current?.bringIntoView(box);
    box?.classList.add("chosen");
    return () => box?.classList.remove("chosen");
  }, [ids, chosen]);

  function chooseAt({ target }: MouseEvent) {
    const id = ids?.[Number((target as Element).closest<SVGElement>("[data-box]")?.dataset.box)];
    if (id !== undefined) onChoose(id);
  }

  function moveBy(event: KeyboardEvent) {
    const move = event.ctrlKey || event.metaKey || event.altKey ? undefined : member(KEYS, event.key);
    if (!move || !viewport.current) return;
    event.preventDefault();
    move(viewport.current);
  }

  return (
    <section class="workflow-graph">
      <div class="heading">
        <h2>Graph</h2>
        <div class="actions">
          <Button aria-label="Zoom in" onClick={() => viewport.current?.zoomBy(ZOOM_STEP)}>
            +
          </Button>
          <Button aria-label="Zoom out" onClick={() => viewport.current?.zoomBy(1 / ZOOM_STEP)}>
            −
          </Button>
          <Button onClick={() => viewport.current?.fit()}>Show all</Button>
        </div>
      </div>
      <Loaded query={query} doing="draw the graph">
        {(drawing) => (
          // biome-ignore lint/a11y/noStaticElementInteractions: the events come from the canvas inside it
          <div
            ref={element}
            onClick={chooseAt}
            onKeyDown={moveBy}
            dangerouslySetInnerHTML={{ __html: drawing.figure }}
          />
        )}
      </Loaded>
      <p class="soft keys">Drag it or use the arrow keys to move. Hold Ctrl and scroll to zoom.</p>
    </section>
  );
}
