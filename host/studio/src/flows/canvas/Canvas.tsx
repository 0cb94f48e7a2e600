// The canvas of a Flow.
import "@xyflow/react/dist/base.css";
import "./canvas.css";
import "./cards.css";
import {
  Background,
  type Connection,
  type NodeChangeset,
  type NodeProps,
  ReactFlow,
  SelectionMode,
  useReactFlow,
  useViewportStore,
  type Viewport,
} from "@xyflow/react";
import clsx from "clsx";
import { type MouseEvent, useCallback, useMemo, useState } from "react";
import { useActions } from "../actions";
import { bindingTo } from "../model/cards";
import { connect, exposeAsResult, feedFromNewInput } from "../model/commands";
import { NEW_PORT } from "../model/types";
import { type Editor, useBoard, useCanArrange, useEditor, useReadOnly } from "../state/editor";
import type { BoardNode, FrameNode, LinkEdge } from "../state/elements";
import { CardView } from "./CardView";
import { Rejection } from "./Rejection";
import { Toolbar } from "./Toolbar";
import { ViewerCard } from "./ViewerCard";
import { firstViewport, LEAST_ZOOM } from "./viewport";

function GroupFrame({ data }: NodeProps<FrameNode>) {
  return (
    <div className="flow-frame">
      <span className="truncate">{data.group.label || data.group.groupKey}</span>
    </div>
  );
}

const nodeTypes = { card: CardView, viewer: ViewerCard, frame: GroupFrame };
const ADDING_KEYS = ["Shift", "Control", "Meta"];
/** Above this, only the cards in sight are rendered. Below, Tab reaches every one. */
const MOST_RENDERED = 60;

function link({ board, draft, attempt }: Editor, { source, sourceHandle, target, targetHandle }: Connection) {
  const { cards } = board.store.getState().graph;
  const { document } = draft.store.getState().view;
  const [from, to] = [cards.get(source), cards.get(target)];
  const result = from?.results.find((port) => port.key === sourceHandle);
  const input = to?.inputs.find((port) => port.key === targetHandle);
  if (!from || !to) return;
  const commands = result
    ? [input ? connect(to, input.key, bindingTo(from, result.key)) : exposeAsResult(document, from, result)]
    : input && sourceHandle === NEW_PORT
      ? feedFromNewInput(document, to, input)
      : [];
  void attempt(commands, { id: to.id, portKey: input?.key ?? NEW_PORT }, true);
}

/** The links of the selected cards stand out. */
function useEdges() {
  const edges = useBoard((state) => state.edges);
  const selected = useBoard((state) =>
    state.nodes
      .filter((node) => node.selected)
      .map((node) => node.id)
      .join(),
  );
  return useMemo(() => {
    const ids = new Set(selected.split(","));
    return edges.map((edge) =>
      ids.has(edge.source) || ids.has(edge.target) ? { ...edge, className: clsx(edge.className, "near") } : edge,
    );
  }, [edges, selected]);
}

function Surface({ viewport }: { viewport: Viewport }) {
  const editor = useEditor();
  const readOnly = useReadOnly();
  const nodes = useBoard((state) => state.nodes);
  return (
    <ReactFlow<BoardNode, LinkEdge>
      nodes={nodes}
      edges={useEdges()}
      nodeTypes={nodeTypes}
      onNodesChange={useCallback(
        (changes: NodeChangeset<BoardNode>) => void editor.attempt(editor.board.changeNodes(changes)),
        [editor],
      )}
      onEdgesChange={editor.board.changeEdges}
      onConnect={useCallback((connection: Connection) => link(editor, connection), [editor])}
      onNodeClick={useCallback(() => editor.screen.setState({ tab: "details" }), [editor])}
      nodesDraggable={useCanArrange()}
      nodesConnectable={!readOnly}
      // The details of a card list its links, which is a far shorter way by keyboard.
      edgesFocusable={false}
      deleteKeyCode={null}
      multiSelectionKeyCode={ADDING_KEYS}
      selectionMode={SelectionMode.Full}
      defaultViewport={viewport}
      minZoom={LEAST_ZOOM}
      maxZoom={1.6}
      zoomOnDoubleClick={false}
      connectionRadius={16}
      onlyRenderVisibleElements={nodes.length > MOST_RENDERED}
      attributionPosition="bottom-right"
      aria-label="Canvas"
    >
      <Background gap={20} size={1.6} />
    </ReactFlow>
  );
}

export function Canvas() {
  const { board, draft } = useEditor();
  const actions = useActions();
  const flow = useReactFlow();
  const [viewport, setViewport] = useState<Viewport>();
  const isFar = useViewportStore((state) => state.transform[2] < 0.3);
  const isEmpty = useBoard((state) => state.graph.cards.size === 2);
  // Known before the first render, so that a large Flow is never drawn from the wrong place.
  const measure = useCallback(
    (element: HTMLElement | null) => {
      if (element)
        void draft
          .settled()
          .then(() =>
            setViewport(firstViewport(board.store.getState().nodes, element.clientWidth, element.clientHeight)),
          );
    },
    [board, draft],
  );
  const doubleClick = (event: MouseEvent) => {
    const target = event.target as HTMLElement;
    const card = board.store
      .getState()
      .graph.cards.get(target.closest<HTMLElement>(".react-flow__node")?.dataset.id ?? "");
    if (card) actions.open(card);
    else if (target.matches(".react-flow__pane"))
      actions.add(flow.screenToFlowPosition({ x: event.clientX, y: event.clientY }));
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: a double click is a shortcut for buttons that the keyboard reaches
    <div ref={measure} className={clsx("flow-canvas", { far: isFar })} onDoubleClick={doubleClick}>
      <Toolbar isEmpty={isEmpty} />
      {viewport && <Surface viewport={viewport} />}
      <Rejection />
    </div>
  );
}
