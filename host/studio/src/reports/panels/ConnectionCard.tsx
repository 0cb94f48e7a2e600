// One Connected Flow: what feeds its inputs, where its results go, and its Run.
import { Ellipsis, Layers, PenLine, Play, Unlink, Workflow } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { useProject } from "../../api";
import { Button, Digest, IconButton, Menu, MenuItem, Notice } from "../../ui";
import { isWithin } from "../../values";
import { BatchStatus } from "../batch/BatchStatus";
import { ByCaseDialog } from "../batch/ByCaseDialog";
import { caseTableOf, columnsFor, fillsOnlyTables, isOfBatch, showByCase } from "../batch/byCase";
import type { Connection } from "../draft/draft";
import { pointerOf, rowOf } from "../draft/items";
import { bind, bindNew, show, showNew, type Target } from "../draft/mappings";
import { edit, setConnection, useDesk, useDeskStore, useFaults } from "../draft/store";
import { insertItem } from "../editor/commands";
import { Faults } from "../items/Faults";
import { reasonOf, StandingBadge, worstOf } from "../items/Standing";
import { ColumnsDialog, type MappedPort } from "./ColumnsDialog";
import { PortRow } from "./PortRow";
import { RunStatus } from "./RunStatus";
import type { Running } from "./running";

/** The Flow's ports, and then those that it has lost and that are still mapped. */
function withLost<Port extends { portKey: string }>(ports: Port[], mappings: { portKey: string }[]) {
  const lost = mappings.filter((mapping) => !ports.some((port) => port.portKey === mapping.portKey));
  return [...ports, ...lost.map(({ portKey }) => ({ portKey, choices: [], required: true, declared: undefined }))];
}

interface ConnectionCardProps {
  connection: Connection;
  /** The places that some result fills already. */
  filled: Set<string>;
  running?: Running;
  onRun(): void;
  onBatch(): void;
}

export function ConnectionCard({ connection, filled, running, onRun, onBatch }: ConnectionCardProps) {
  const [project, store, navigate] = [useProject(), useDeskStore(), useNavigate()];
  const { connectionKey: key, flowTarget, inputMappings, resultMappings } = connection;
  const { flow, standings, editor, readOnly, isBatch } = useDesk(({ view, head, editor, readOnly }) => ({
    isBatch: isOfBatch(connection, head),
    flow: view?.connections[key],
    standings: view?.standings,
    editor,
    readOnly,
  }));
  const [dialog, setDialog] = useState<"byCase" | MappedPort>();
  const close = () => setDialog(undefined);
  const isByCase = Boolean(caseTableOf(connection));
  const faults = useFaults(`/flowConnections/${key}`);
  const faultsOf = (part?: string) => faults.filter((fault) => isWithin(fault, `/flowConnections/${key}/${part}`));
  const standing = worstOf(resultMappings.map(({ target }) => standings?.[pointerOf(target.kind, target)]));
  const name = flow?.label || flowTarget.flowKey;
  const place = (pointer: string) => editor && insertItem(editor, pointer);
  const update = (revisionRef: string) =>
    setConnection(store, { ...connection, flowTarget: { ...flowTarget, revisionRef } });
  const remove = () => edit(store, ({ connections: { [key]: _, ...connections } }) => ({ connections }));
  const rename = () => store.setState({ renaming: { targetKind: "connection", currentKey: key } });
  const newer = flow?.newerRevisionRef !== flowTarget.revisionRef && flow?.newerRevisionRef;
  return (
    <section className="rp-connection stack" aria-label={`Connected Flow ${key}`}>
      <div className="row">
        <div className="grow">
          <h2 className="truncate">{name}</h2>
          <p className="muted small truncate">
            <code>{key}</code> · <Digest value={flowTarget.revisionRef} />
          </p>
        </div>
        <StandingBadge standing={standing} />
        <IconButton
          small
          variant="secondary"
          icon={isBatch ? Layers : Play}
          label={isBatch ? "Batch Run" : "Run this Flow"}
          busy={running?.isBusy}
          onClick={onRun}
        />
        <Menu trigger={<IconButton small icon={Ellipsis} label={`Actions for ${key}`} />}>
          <MenuItem icon={Workflow} onSelect={() => navigate(project.href("flows", flowTarget.flowKey))}>
            Open the Flow
          </MenuItem>
          {fillsOnlyTables(connection) && !isBatch && (
            <MenuItem icon={Layers} onSelect={onBatch}>
              Batch Run
            </MenuItem>
          )}
          <MenuItem icon={PenLine} disabled={readOnly} onSelect={rename}>
            Rename
          </MenuItem>
          <MenuItem icon={Unlink} danger disabled={readOnly} onSelect={remove}>
            Remove the connection
          </MenuItem>
        </Menu>
      </div>
      {reasonOf(standing) && !running?.isBusy && <Notice tone="warning">{reasonOf(standing)}</Notice>}
      {running && (running.isBusy || running.run?.projection?.state !== "applied") && <RunStatus running={running} />}
      {running?.batch && <BatchStatus connectionKey={key} batch={running.batch} />}
      {newer && (
        <Notice
          tone="accent"
          actions={
            <Button small disabled={readOnly} onClick={() => update(newer)}>
              Update
            </Button>
          }
        >
          The Flow has a newer revision.
        </Notice>
      )}
      <Faults faults={faultsOf("flowTarget")} />
      {flow && (
        <>
          <h3>Inputs</h3>
          <ul className="plain-list stack tight" aria-label="Inputs">
            {withLost(flow.inputs, inputMappings).map((port) => {
              const mapping = inputMappings.find((it) => it.portKey === port.portKey);
              const { portKey, declared } = port;
              const kind = declared && (rowOf(declared) ? "table" : declared.type.kind);
              return (
                <PortRow
                  key={port.portKey}
                  port={port}
                  end={mapping?.source}
                  faults={faultsOf(mapping?.mappingKey)}
                  none={
                    isBatch
                      ? port.required
                        ? "From each case"
                        : "Each case, or its default"
                      : port.required
                        ? "Not bound"
                        : "Its default"
                  }
                  fresh={kind === "artifact" ? undefined : kind === "table" ? "Add a table" : "Add a value"}
                  onChoose={(source) => bind(store, key, port.portKey, source)}
                  onMake={(declared) => place(bindNew(store, key, port.portKey, declared))}
                  onColumns={
                    declared &&
                    rowOf(declared) &&
                    (() => setDialog({ isInput: true, portKey, declared, end: mapping?.source }))
                  }
                />
              );
            })}
          </ul>
          <h3>Results</h3>
          <ul className="plain-list stack tight" aria-label="Results">
            {withLost(flow.results, resultMappings).map((port) => {
              const mappings = resultMappings.filter((it) => it.portKey === port.portKey);
              const { portKey, declared } = port;
              const end = mappings[0]?.target;
              const isColumn = isByCase && declared && columnsFor(portKey, declared).length > 0;
              const hasColumns = declared && (isByCase || rowOf(declared) || end?.kind === "reportTableResult");
              const own = mappings.map(({ target }) => pointerOf(target.kind, target));
              const isFree = (it: Target) =>
                own.includes(pointerOf(it.kind, it)) || !filled.has(pointerOf(it.kind, it));
              return (
                <PortRow
                  key={port.portKey}
                  port={{ ...port, choices: port.choices.filter(isFree) }}
                  end={end}
                  faults={mappings.flatMap((it) => faultsOf(it.mappingKey))}
                  none="Not shown"
                  fresh={isColumn ? "Add a column" : "Add a result position"}
                  onChoose={(target) => show(store, key, port.portKey, target)}
                  onMake={(declared) =>
                    isColumn
                      ? showByCase(store, key, [{ portKey, declared }])
                      : place(showNew(store, key, portKey, declared))
                  }
                  onColumns={hasColumns ? () => setDialog({ isInput: false, portKey, declared, end }) : undefined}
                />
              );
            })}
          </ul>
          {resultMappings.length === 0 && !readOnly && (
            <Button small variant="ghost" icon={Layers} onClick={() => setDialog("byCase")}>
              Show results by case
            </Button>
          )}
        </>
      )}
      {dialog === "byCase" ? (
        <ByCaseDialog connectionKey={key} onClose={close} />
      ) : (
        dialog && <ColumnsDialog connectionKey={key} {...dialog} onClose={close} />
      )}
    </section>
  );
}
