// Runs a connection once for each case. It first shows the cases as they are read, and where their results go.
import "../../batches/batches.css";
import { skipToken, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { type Schemas, useProject } from "../../api";
import { Preview } from "../../batches/Preview";
import { useRevision } from "../../runs";
import { count, ErrorNotice, Field, FormDialog, Notice, Select, Textarea, toastError } from "../../ui";
import { FileDrop } from "../../values";
import { type Connection, connectionsOf } from "../draft/draft";
import { isPlain, nameOf, pointerOf } from "../draft/items";
import { useDesk } from "../draft/store";
import { PasteOptions, usePaste } from "../editor/PasteDialog";
import { CASE_KEY, guessUse, LEFT_OUT, type OpenInput, readCases } from "./cases";

const PREVIEWED = 50;

/** What has to be settled before the cells can be read as cases. */
function doubtOf(uses: (string | undefined)[], inputs: OpenInput[]): string | undefined {
  if (uses.includes(undefined)) return "Choose what each column gives.";
  const twice = uses.find((use, index) => use !== LEFT_OUT && uses.indexOf(use) !== index);
  if (twice) return `Two columns give ${twice === CASE_KEY ? "the case key" : twice}.`;
  const lacking = inputs.find((input) => input.required && !uses.includes(input.portKey));
  return lacking && `No column gives ${lacking.portKey}. Add one, or bind that input in the connection.`;
}

function Merge({ connection, runs }: { connection: Connection; runs: number }) {
  const items = useDesk((desk) => desk.draft.items);
  const lines = connection.resultMappings.map(({ mappingKey, portKey, target }) => {
    const pointer = pointerOf(target.kind, target);
    const by = target.kind === "reportTableResult" && target.rowKey.resultFieldKey;
    return (
      <li key={mappingKey}>
        <code>{portKey}</code> goes to <strong>{nameOf(pointer, items[pointer])}</strong>,{" "}
        {by ? `in rows by ${by}` : "in a row for each case"}.
      </li>
    );
  });
  return (
    <Notice tone="accent">
      <p>This makes {count(runs, "Run")}. Their results replace the rows that are there.</p>
      <ul className="plain-list">{lines}</ul>
    </Notice>
  );
}

interface BatchDialogProps {
  connectionKey: string;
  onRun(cases: Schemas["ReportCase"][]): Promise<void>;
  onClose(): void;
}

function Cases({ connection, onRun, onClose }: BatchDialogProps & { connection: Connection }) {
  const project = useProject();
  const { connectionKey, flowTarget, inputMappings } = connection;
  const ports = useDesk((desk) => desk.view?.connections[connectionKey]?.inputs);
  const flow = useRevision(flowTarget.flowKey, flowTarget.revisionRef).data;
  const inputs = (ports ?? []).filter((port) => !inputMappings.some((it) => it.portKey === port.portKey));
  const offered = inputs.filter((input) => isPlain(input.declared.type));
  const reading = usePaste({ text: "", hasHeader: true });
  const { paste, change, read, isEmpty } = reading;
  const pasted = isEmpty || read.isError ? undefined : read.data;
  // By header, so that a choice never passes to another column when the cells are edited.
  const [chosen, choose] = useState(new Map<string, string>());
  const names = (pasted?.columns ?? []).map((column, index) => column.name || `Column ${index + 1}`);
  const idOf = (index: number) => `${index} ${names[index]}`;
  const uses = names.map((name, index) => chosen.get(idOf(index)) ?? guessUse(name, offered));
  const doubt = pasted && ports && doubtOf(uses, inputs);
  const isReady = pasted && ports && !doubt && !read.isPlaceholderData;
  const checked = useQuery({
    queryKey: [project.id, "report-cases", flowTarget.revisionRef, paste, uses],
    queryFn: isReady ? () => readCases(project, pasted, uses as string[], offered) : skipToken,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  const cases = (isReady && checked.data) || [];
  const headers = ["case", ...offered.map(({ portKey, declared }) => declared.symbol ?? portKey)];
  const open = async (file: File) => {
    const text = await file.text();
    if (text.includes("\ufffd")) throw new Error("That file is not UTF-8 text. Open it, and paste its cells here.");
    change({ text });
  };
  return (
    <FormDialog
      wide
      title={`Batch Run of ${connectionKey}`}
      description="Each row is a case. Inputs that the connection binds are the same in every case."
      action={cases.length > 0 ? `Run ${count(cases.length, "case")}` : "Run"}
      disabled={cases.length === 0}
      onSubmit={() => onRun(cases)}
      onClose={onClose}
    >
      <Field label="Cases" hint="Paste from a spreadsheet. A header may give a unit: span [mm].">
        <Textarea
          className="mono"
          rows={4}
          wrap="off"
          placeholder={headers.join("\t")}
          value={paste.text}
          onChange={({ target }) => change({ text: target.value })}
        />
      </Field>
      <FileDrop
        aria-label="File of cases"
        accept=".csv,.tsv,.txt"
        placeholder="Or choose a CSV file"
        onFile={(file) => open(file).catch(toastError)}
      />
      {!isEmpty && <PasteOptions {...reading} />}
      <div className="rp-uses">
        {names.map((name, index) => (
          <Field key={index} label={name}>
            <Select
              value={uses[index] ?? ""}
              onChange={({ target }) => choose(new Map(chosen).set(idOf(index), target.value))}
            >
              {!uses[index] && <option value="">Choose…</option>}
              <option value={CASE_KEY}>The case key</option>
              {offered.map(({ portKey }) => (
                <option key={portKey}>{portKey}</option>
              ))}
              <option value={LEFT_OUT}>Left out</option>
            </Select>
          </Field>
        ))}
      </div>
      {doubt && <Notice tone="warning">{doubt}</Notice>}
      <ErrorNotice error={!isEmpty && (read.error ?? checked.error)} />
      {cases.length > 0 && flow && (
        <Preview preview={{ total: cases.length, first: cases.slice(0, PREVIEWED) }} document={flow} />
      )}
      {cases.length > 0 && <Merge connection={connection} runs={cases.length} />}
    </FormDialog>
  );
}

export function BatchDialog(props: BatchDialogProps) {
  const connections = connectionsOf(useDesk((desk) => desk.draft));
  const connection = connections.find((it) => it.connectionKey === props.connectionKey);
  return connection && <Cases {...props} connection={connection} />;
}
