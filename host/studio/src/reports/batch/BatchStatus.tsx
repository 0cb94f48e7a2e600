// How a connection's Batch is going, and whether its results reached the Report.
import "../../batches/batches.css";
import { Link } from "react-router";
import { useProject } from "../../api";
import { Tally } from "../../batches/Tally";
import { type Batch, unsuccessful, useCaseCommand } from "../../batches/useBatch";
import { Button, ErrorNotice, Notice } from "../../ui";
import { useDesk } from "../draft/store";

export function BatchStatus({ connectionKey, batch }: { connectionKey: string; batch: Batch }) {
  const [project, command] = [useProject(), useCaseCommand(batch)];
  const { batchKey, generation, counts } = batch;
  const by = useDesk((desk) => desk.head?.document.inputProjections[connectionKey]?.computedBy);
  const isShown = by?.kind === "batch" && by.batchKey === batchKey;
  const isGoing = counts.unfinished > 0;
  if (!isGoing && isShown && unsuccessful(counts) === 0) return null;
  return (
    <div className="stack tight" role="status">
      <Tally counts={counts} />
      <div className="row">
        <Link className="grow small" to={`${project.href("batches", batchKey)}?generation=${generation}`}>
          {counts.awaitingApproval > 0 ? "Open the Batch, which awaits approval" : "Open the Batch"}
        </Link>
        {isGoing && (
          <Button small busy={command.isPending} onClick={() => command.mutate({ action: "cancel" })}>
            Cancel
          </Button>
        )}
      </div>
      {!isGoing && !isShown && <Notice tone="warning">The Report shows no result of this Batch.</Notice>}
      <ErrorNotice error={command.error} />
    </div>
  );
}
