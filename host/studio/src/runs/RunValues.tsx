// A Run's results or inputs. Each is read alone, and a long list or table only as far as it is scrolled.
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { body, isRefusal, type Schemas, useProject } from "../api";
import { Button, ErrorNotice } from "../ui";
import {
  type Artifact,
  type Definitions,
  hasFields,
  hasRows,
  PAGE_ROWS,
  type Pages,
  RowsView,
  type Slot,
  slotKey,
  slotName,
  ValueView,
} from "../values";
import type { FlowDocument, Run } from "./states";

interface PortProps {
  runRef: string;
  side: "inputs" | "results";
  port: Slot;
  definitions: Definitions;
}

function PortValue({ runRef, side, port, definitions }: PortProps) {
  const project = useProject();
  const [artifacts, setArtifacts] = useState<Artifact[]>([]);
  const { key, read } = useMemo(() => {
    const path = { runRef, portKey: slotKey(port) };
    const read = (query: { offset?: number; limit?: number }, signal: AbortSignal): Promise<Schemas["Page"]> =>
      body(project.api.GET(`/runs/{runRef}/${side}/{portKey}`, { params: { path, query }, signal }));
    return { key: [project.id, "value", runRef, side, path.portKey], read };
  }, [project, runRef, side, port]);
  const { data, error, refetch } = useQuery({
    queryKey: key,
    queryFn: ({ signal }) =>
      read(hasRows(port) ? { limit: PAGE_ROWS } : {}, signal).catch((refusal) => {
        // A nullable list that is null has no pages, and an optional input may have been left out.
        if (isRefusal(refusal, "PX_TYPE_INCOMPATIBLE")) return read({}, signal);
        if (isRefusal(refusal, "PX_PORT_NOT_FOUND")) return null;
        throw refusal;
      }),
    staleTime: Infinity,
  });
  const pages = useMemo((): Pages<unknown> | undefined => {
    if (!data?.total || data.total <= PAGE_ROWS) return undefined;
    const readRows = async (offset: number, limit: number, signal: AbortSignal) => {
      const page = await read({ offset, limit }, signal);
      if (page.artifacts) setArtifacts((known) => [...known, ...(page.artifacts ?? [])]);
      return page.value as unknown[];
    };
    return { key, length: data.total, first: data.value as unknown[], read: readRows };
  }, [data, key, read]);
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
  return pages ? <RowsView {...shown} rows={pages} /> : <ValueView {...shown} value={data.value} />;
}

function Ports({ ports, ...rest }: Omit<PortProps, "port"> & { ports: Slot[] }) {
  if (ports.length === 0) return <p className="muted">This Flow has no {rest.side}.</p>;
  const size = (port: Slot) => {
    if (hasRows(port) || ["artifact", "trace"].includes(port.type.kind)) return "wide";
    return hasFields(port) ? "fields" : "single";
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
