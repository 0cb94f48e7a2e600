// Why a connection was turned down, beside the port where it was dropped.
import { useReactFlow, useViewport } from "@xyflow/react";
import { X } from "lucide-react";
import { Diagnostics, IconButton } from "../../ui";
import { rowY } from "../model/geometry";
import { useEditor, useScreen } from "../state/editor";
import type { CardNode } from "../state/elements";

function Callout({ id, portKey, children }: { id: string; portKey?: string; children: React.ReactNode }) {
  const { x, y, zoom } = useViewport();
  const node = useReactFlow<CardNode>().getNode(id);
  if (!node) return null;
  const row = Math.max(
    0,
    node.data.card.inputs.findIndex((port) => port.key === portKey),
  );
  const left = `clamp(8px, ${x + node.position.x * zoom - 40}px, 100% - 368px)`;
  const top = `clamp(8px, ${y + (node.position.y + rowY(row)) * zoom + 16}px, 100% - 140px)`;
  return (
    <div className="flow-rejection" role="alert" style={{ left, top }}>
      {children}
    </div>
  );
}

export function Rejection() {
  const { screen } = useEditor();
  const rejection = useScreen((state) => state.rejection);
  if (!rejection?.isOnCanvas) return null;
  const dismiss = () => (
    <IconButton small icon={X} label="Dismiss" onClick={() => screen.setState({ rejection: undefined })} />
  );
  return (
    <Callout id={rejection.id} portKey={rejection.portKey}>
      <Diagnostics diagnostics={rejection.diagnostics.slice(0, 3)} action={dismiss} />
    </Callout>
  );
}
