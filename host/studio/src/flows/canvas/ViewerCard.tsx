// A viewer: some of the Flow's results, shown on the canvas.
import type { NodeProps } from "@xyflow/react";
import { memo, use } from "react";
import { RunResults } from "../../runs";
import { useDocument } from "../state/editor";
import type { CardNode } from "../state/elements";
import { RunContext } from "../state/run";
import { CardHead } from "./CardView";

export const ViewerCard = memo(function ViewerCard({ data: { card } }: NodeProps<CardNode>) {
  const { run } = use(RunContext);
  const document = useDocument();
  const keys = card.viewer?.results ?? [];
  return (
    <div className="flow-card viewer">
      <CardHead card={card} />
      <div className="flow-viewer nodrag nowheel nokey" tabIndex={0}>
        {run?.state === "succeeded" ? (
          <RunResults run={run} document={document} keys={keys} />
        ) : (
          <div className="state">
            <code>{keys.join(", ")}</code>
            <p>Shown here after a Run.</p>
          </div>
        )}
      </div>
    </div>
  );
});
