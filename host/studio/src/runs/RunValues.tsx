// A Run's results or inputs. Each is read alone, and a long list or table only as far as it is scrolled.
import { useQueries, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { useProject } from "../api";
import { Button, ErrorNotice } from "../ui";
import {
  type Artifact,
  type Definitions,
  FailedChecks,
  fieldsOf,
  hasFields,
  hasRows,
  itemOf,
  PAGE_ROWS,
  type Pages,
  RowsView,
  type Slot,
  slotKey,
  slotName,
  ValueView,
} from "../values";
import { readerOf, type Side } from "./reading";
import type { FlowDocument, Run } from "./states";

interface PortProps {
  runRef: string;
  side: Side;
  port: Slot;
  definitions: Definitions;
}

function PortValue({ runRef, side, port, definitions }: PortProps) {
  const project = useProject();
  const [artifacts, setArtifacts] = useState<Artifact[]>([]);
  const { first, read } = useMemo(() => readerOf(project, runRef, side, port), [project, runRef, side, port]);
  const { data, error, refetch } = useQuery(first);
  const pages = useMemo((): Pages<unknown> | undefined => {
    if (!data?.total || data.total <= PAGE_ROWS) return undefined;
    const readRows = async (offset: number, limit: number, signal: AbortSignal) => {
      const page = await read({ offset, limit }, signal);
      if (page.artifacts) setArtifacts((known) => [...known, ...(page.artifacts ?? [])]);
      return page.value as unknown[];
    };
    return { key: first.queryKey, length: data.total, first: data.value as unknown[], read: readRows };
  }, [data, first, read]);
  const known = useMemo(() => [...(data?.artifacts ?? []), ...artifacts], [data, artifacts]);

  if (error) {
    return (
      <div className="stack tight">
        <ErrorNotice error={error} />
        <Button small onClick={() => refetch()}>
          Try again
        </Button>
      </div>
    );
  }
  if (data === undefined) return <span className="value-pending" />;
  if (data === null) return <span className="muted">Not given</span>;
  const shown = { slot: port, definitions, artifacts: known };
  return pages ? (
    <RowsView {...shown} rows={pages} failed={data.failedChecks ?? 0} />
  ) : (
    <ValueView {...shown} value={data.value} />
  );
}

function Ports({ ports, ...rest }: Omit<PortProps, "port"> & { ports: Slot[] }) {
  if (ports.length === 0) return <p className="muted">This Flow has no {rest.side}.</p>;
  const size = (port: Slot) => {
    if (!hasRows(port))
      return ["artifact", "trace"].includes(port.type.kind) ? "half" : hasFields(port) ? "fields" : "single";
    return (fieldsOf(itemOf(port), rest.definitions)?.length ?? 1) > 3 ? "wide" : "half";
  };
  return (
    <dl className="run-values">
      {ports.map((port) => (
        <div key={`${rest.runRef}/${slotKey(port)}`} className={size(port)} data-port={slotKey(port)}>
          <dt>
            <strong>{slotName(port)}</strong>
            {port.description && port.description !== slotName(port) && (
              <span className="muted small">{port.description}</span>
            )}
          </dt>
          <dd>
            <PortValue {...rest} port={port} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

interface RunValuesProps {
  run: Run;
  document: FlowDocument;
  /** Only these, and in this order. */
  keys?: readonly string[];
}

export const chosenPorts = <Port extends Slot>(ports: Port[], keys?: readonly string[]) =>
  keys ? keys.flatMap((key) => ports.filter((port) => slotKey(port) === key)) : ports;

/** Nothing, unless the Run has succeeded. */
export function RunResults({ run, document, keys }: RunValuesProps) {
  if (run.state !== "succeeded") return null;
  const ports = chosenPorts(document.results, keys).filter((port) => run.requestedResults.includes(port.portKey));
  return <Ports runRef={run.runRef} side="results" ports={ports} definitions={document.typeDefinitions} />;
}

export function RunInputs({ run, document }: RunValuesProps) {
  return <Ports runRef={run.runRef} side="inputs" ports={document.inputs} definitions={document.typeDefinitions} />;
}

/** A Run succeeds even when its checks fail, and a green badge alone would say that all is well. */
export function RunChecks({ run, document }: RunValuesProps) {
  const project = useProject();
  const ports = chosenPorts(document.results, run.state === "succeeded" ? run.requestedResults : []);
  const pages = useQueries({
    queries: ports
      .filter((port) => hasRows(port) || port.type.kind === "record")
      .map((port) => readerOf(project, run.runRef, "results", port).first),
  });
  return <FailedChecks failed={pages.reduce((sum, page) => sum + (page.data?.failedChecks ?? 0), 0)} />;
}
