// A viewer: some of the Flow's results, shown on the canvas.
import type { NodeProps } from "@xyflow/react";
import { memo, use } from "react";
import { type Run, RunResults, useRevision } from "../../runs";
import { Loaded } from "../../ui";
import type { CardNode } from "../state/elements";
import { RunContext } from "../state/run";
import { CardHead } from "./CardView";

/** With the units of the revision that ran, which the canvas may no longer have. */
function Results({ run, keys }: { run: Run; keys: string[] }) {
  const revision = useRevision(run.flowKey, run.flowRevisionRef);
  return <Loaded query={revision}>{(document) => <RunResults run={run} document={document} keys={keys} />}</Loaded>;
}

export const ViewerCard = memo(function ViewerCard({ data: { card } }: NodeProps<CardNode>) {
  const { run } = use(RunContext);
  const keys = card.viewer?.results ?? [];
  return (
    <div className="flow-card viewer">
      <CardHead card={card} />
      <div className="flow-viewer nodrag nowheel nokey" tabIndex={0}>
        {run?.state === "succeeded" ? (
          <Results run={run} keys={keys} />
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
