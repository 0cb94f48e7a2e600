// A Batch's cases with their inputs and results, read by the page. Each can be retried or cancelled.
import { keepPreviousData } from "@tanstack/react-query";
import { CircleStop, RotateCw } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { body, type Schemas, useProject, useProjectQuery } from "../api";
import { type FlowDocument, hasEnded, StateBadge } from "../runs";
import { Button, FormDialog, IconButton, Loaded, Prose, toastError } from "../ui";
import { Grid, type GridColumn, isOptional, type Slot, widthFor } from "../values";
import { portColumns } from "./columns";
import { type Batch, paramsOf, unsuccessful, useCaseCommand } from "./useBatch";

type Row = Schemas["CaseRow"];

const SAMPLED = 20;

export function Cases({ batch, document }: { batch: Batch; document: FlowDocument }) {
  const project = useProject();
  const [wantsFailures, showFailures] = useState(false);
  const [toConfirm, confirm] = useState<string>();
  const command = useCaseCommand(batch);
  const failures = unsuccessful(batch.counts);
  const isFailures = wantsFailures && failures > 0;
  const read = (only: boolean, offset: number, limit: number, signal: AbortSignal) =>
    project.api.GET("/batches/{batchKey}/rows", {
      params: paramsOf(batch, { unsuccessful: only, offset, limit }),
      signal,
    });
  const key = ["cases", batch.batchKey, batch.generation];
  const sample = useProjectQuery([...key, "sample"], (_, signal) => read(false, 0, SAMPLED, signal), {
    placeholderData: keepPreviousData,
  });

  const act = (action: "retry" | "cancel", caseKey: string) =>
    command.mutate({ action, caseKeys: [caseKey] }, { onError: toastError });
  const action = ({ outcome: { state, caseKey } }: Row) => {
    if (!hasEnded(state))
      return <IconButton small icon={CircleStop} label={`Cancel ${caseKey}`} onClick={() => act("cancel", caseKey)} />;
    const retry = () => (batch.hasEffects ? confirm(caseKey) : act("retry", caseKey));
    return state !== "succeeded" && <IconButton small icon={RotateCw} label={`Retry ${caseKey}`} onClick={retry} />;
  };
  const runLink = ({ outcome }: Row, text: string) => (
    <Link to={project.href("runs", outcome.runRef)} title={text}>
      {text}
    </Link>
  );
  const columnsFor = (some: Row[]): GridColumn<Row>[] => {
    const { typeDefinitions, inputs } = document;
    const results = document.results.filter((port) => batch.requestedResults.includes(port.portKey));
    // The server leaves out a value that is too large for a cell.
    const largeInput = (row: Row, port: Slot) => !isOptional(port) && runLink(row, "Open");
    const largeResult = (row: Row) => row.outcome.state === "succeeded" && runLink(row, "Open");
    const fault = ({ outcome: { diagnostics } }: Row) =>
      diagnostics[0] && (
        <span className="batch-fault" title={diagnostics[0].message}>
          <Prose text={diagnostics[0].message} />
        </span>
      );
    const [first, ...rest] = isFailures
      ? []
      : portColumns(results, typeDefinitions, some, (row) => row.outcome.results, largeResult);
    return [
      {
        header: "Case",
        width: Math.min(200, widthFor(some.map((row) => `${row.outcome.caseKey}  `))),
        grow: 0,
        cell: (row) => runLink(row, row.outcome.caseKey),
      },
      {
        header: "State",
        width: 160,
        grow: 0,
        cell: (row) => (
          <span className="row batch-state">
            <StateBadge state={row.outcome.state} />
            {action(row)}
          </span>
        ),
      },
      ...portColumns(inputs, typeDefinitions, some, (row) => row.inputs, largeInput).map((it) => ({
        ...it,
        className: "muted",
      })),
      first ? { ...first, instead: fault } : { header: "Fault", width: 420, cell: fault },
      ...rest,
    ];
  };
  const rows = {
    key: [project.id, ...key, isFailures],
    length: isFailures ? failures : batch.counts.cases,
    read: (offset: number, limit: number, signal: AbortSignal) => body(read(isFailures, offset, limit, signal)),
  };
  return (
    <section className="stack">
      <div className="row">
        <h2 className="grow">Cases</h2>
        {failures > 0 && (
          <div className="value-switch">
            <Button small variant="ghost" aria-pressed={!isFailures} onClick={() => showFailures(false)}>
              All
            </Button>
            <Button small variant="ghost" aria-pressed={isFailures} onClick={() => showFailures(true)}>
              Did not succeed ({failures.toLocaleString("en")})
            </Button>
          </div>
        )}
      </div>
      <Loaded query={sample}>
        {(some) => <Grid key={String(isFailures)} label="Cases" columns={columnsFor(some)} rows={rows} visible={16} />}
      </Loaded>
      {toConfirm && (
        <FormDialog
          title={`Retry ${toConfirm}?`}
          action="Retry"
          onSubmit={() => command.mutateAsync({ action: "retry", caseKeys: [toConfirm] })}
          onClose={() => confirm(undefined)}
        >
          <p>This Flow acts on the world. Whatever the case has already done may be done again.</p>
        </FormDialog>
      )}
    </section>
  );
}
