// Which part of the canvas is in sight.
import { getViewportForBounds, useReactFlow, useReactFlowStoreApi, type Viewport } from "@xyflow/react";
import { boundsOf } from "../model/geometry";
import { useEditor } from "../state/editor";
import { type BoardNode, boxOf } from "../state/elements";

export const LEAST_ZOOM = 0.05;
const LEAST_LEGIBLE_ZOOM = 0.33;
const MARGIN = 32;

const fitted = (nodes: BoardNode[], width: number, height: number) =>
  getViewportForBounds(boundsOf(nodes.map(boxOf)), width, height, LEAST_ZOOM, 1, `${MARGIN}px`);

/** The whole Flow if it can be read at that size, and otherwise its beginning. */
export function firstViewport(nodes: BoardNode[], width: number, height: number): Viewport {
  const whole = fitted(nodes, width, height);
  if (whole.zoom >= LEAST_LEGIBLE_ZOOM) return whole;
  const { x, y } = boundsOf(nodes.map(boxOf));
  const zoom = 0.7;
  return { x: MARGIN - x * zoom, y: 2 * MARGIN - y * zoom, zoom };
}

export function useSight() {
  const { board } = useEditor();
  const flow = useReactFlow();
  const { viewportStore } = useReactFlowStoreApi();
  const whole = () =>
    fitted(board.store.getState().nodes, viewportStore.getState().width, viewportStore.getState().height);
  return {
    fit: () => flow.setViewport(whole()),

    /** Selects a card, brings it into sight with as much of the Flow as stays legible, and gives it the focus. */
    async reveal(id: string) {
      const node = board.store.getState().nodes.find((each) => each.id === id);
      if (!node) return;
      board.select([id]);
      const { x, y, width, height } = boxOf(node);
      if (whole().zoom >= 0.6) await flow.setViewport(whole());
      else await flow.setCenter(x + width / 2, y + height / 2, { zoom: Math.max(flow.getZoom(), 0.8) });
      requestAnimationFrame(() =>
        document
          .querySelector<HTMLElement>(`.react-flow__node[data-id="${CSS.escape(id)}"]`)
          ?.focus({ preventScroll: true }),
      );
    },
  };
}
