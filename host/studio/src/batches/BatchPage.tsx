// The page of one generation of a Batch.
import { useMutation } from "@tanstack/react-query";
import { CircleStop, Download, RotateCw } from "lucide-react";
import { Link, useSearchParams } from "react-router";
import { useProject, useProjectMutation } from "../api";
import { ApprovalNotice, StateBadge, Summary, useRevision } from "../runs";
import { Button, Digest, Loaded, Menu, MenuItem, Page, Time, toast, toastError } from "../ui";
import { download } from "../values";
import { Across } from "./Across";
import { Cases } from "./Cases";
import { Tally } from "./Tally";
import { type Batch, paramsOf, standingOf, unsuccessful, useBatch, useCaseCommand } from "./useBatch";

const FORMATS = { xlsx: "Excel workbook", csv: "CSV", json: "JSON" };

function Actions({ batch }: { batch: Batch }) {
  const project = useProject();
  const command = useCaseCommand(batch);
  const save = useMutation({
    mutationFn: (extension: string) => {
      const query = new URLSearchParams({ generation: String(batch.generation), fileName: `results.${extension}` });
      return download(
        `${project.url}/batches/${encodeURIComponent(batch.batchKey)}/results?${query}`,
        `${batch.batchKey}.${extension}`,
      );
    },
    onError: toastError,
  });
  const { counts } = batch;
  const act = (action: "retry" | "cancel") => {
    const explain = () =>
      action === "retry" &&
      batch.hasEffects &&
      toast("A case whose effects began is retried only from its own row.", "neutral");
    command.mutate({ action }, { onError: toastError, onSuccess: explain });
  };
  const busy = (action: string) => command.isPending && command.variables.action === action;
  return (
    <>
      {counts.unfinished > 0 && (
        <Button icon={CircleStop} busy={busy("cancel")} onClick={() => act("cancel")}>
          Cancel the rest
        </Button>
      )}
      {unsuccessful(counts) > 0 && (
        <Button icon={RotateCw} busy={busy("retry")} onClick={() => act("retry")}>
          Retry unsuccessful
        </Button>
      )}
      <Menu
        trigger={
          <Button icon={Download} busy={save.isPending}>
            Download results
          </Button>
        }
      >
        {Object.entries(FORMATS).map(([extension, name]) => (
          <MenuItem key={extension} onSelect={() => save.mutate(extension)}>
            {name}
          </MenuItem>
        ))}
      </Menu>
    </>
  );
}

function Body({ batch }: { batch: Batch }) {
  const { href } = useProject();
  const revision = useRevision(batch.flowKey, batch.flowRevisionRef);
  const approve = useProjectMutation(
    ({ api }) => api.POST("/batches/{batchKey}/approve", { params: paramsOf(batch) }),
    ["batch", "batches"],
  );
  const facts = {
    Flow: <Link to={href("flows", batch.flowKey)}>{revision.data?.label || batch.flowKey}</Link>,
    Revision: <Digest value={batch.flowRevisionRef} />,
    Created: <Time micros={batch.createdAtMicros} />,
    Cases: batch.counts.cases.toLocaleString("en"),
    "At once": batch.boundedParallelism,
    Generation: batch.generation,
    Report: batch.report && <Link to={href("reports", batch.report.reportKey)}>{batch.report.reportKey}</Link>,
    Cache: batch.refresh && "Not used",
  };
  return (
    <div className="stack loose">
      <div className="stack">
        <Summary facts={facts} />
        {batch.counts.awaitingApproval > 0 && (
          <ApprovalNotice
            what="Batch"
            busy={approve.isPending}
            onApprove={() => approve.mutate(undefined, { onError: toastError })}
          />
        )}
        <Tally counts={batch.counts} />
      </div>
      <Loaded query={revision}>
        {(document) => (
          <>
            {batch.counts.succeeded > 0 && <Across batch={batch} document={document} />}
            <Cases batch={batch} document={document} />
          </>
        )}
      </Loaded>
    </div>
  );
}

export function BatchPage({ batchKey }: { batchKey: string }) {
  const { href } = useProject();
  const [search] = useSearchParams();
  const query = useBatch(batchKey, Number(search.get("generation")) || undefined);
  const batch = query.data;
  return (
    <Page
      title={batchKey}
      crumbs={[{ label: "Batches", to: href("batches") }]}
      status={
        <span role="status" className="row run-status">
          {batch && <StateBadge state={standingOf(batch.counts)} />}
        </span>
      }
      actions={batch && <Actions batch={batch} />}
    >
      <Loaded query={query}>{(known) => <Body key={known.generation} batch={known} />}</Loaded>
    </Page>
  );
}
