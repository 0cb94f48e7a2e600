// Where a new Batch's cases come from: a file or pasted cells, which are uploaded, and how to read them.
import { useState } from "react";
import { useProjectMutation } from "../api";
import type { FlowDocument } from "../runs";
import { ErrorNotice, Field, Input, Select, Tabs, Textarea } from "../ui";
import { type Definitions, FileDrop, fieldsOf, type Slot, slotName, upload } from "../values";

export interface Uploaded {
  artifactRef: string;
  fileName: string;
}

export interface ReadingOptions {
  sheet: string;
  decimal: string;
  ignore: string;
}

const PASTED = "pasted cells.txt";

function headersOf(slot: Slot, definitions: Definitions, name: string): string[] {
  const fields = slot.type.kind === "record" ? fieldsOf(slot, definitions) : undefined;
  const own = [slot.unit ? `${name} [${slot.unit}]` : name];
  return fields?.flatMap((field) => headersOf(field, definitions, `${name}.${slotName(field)}`)) ?? own;
}

interface CaseSourceProps {
  document: FlowDocument;
  uploaded?: Uploaded;
  onUploaded(uploaded?: Uploaded): void;
}

export function CaseSource({ document, uploaded, onUploaded }: CaseSourceProps) {
  const [text, setText] = useState("");
  const sending = useProjectMutation(upload);
  const send = (file: File) => {
    onUploaded(undefined);
    sending.mutate(file, { onSuccess: (artifactRef) => onUploaded({ artifactRef, fileName: file.name }) });
  };
  const sendText = (cells: string) => cells.trim() && send(new File([cells], PASTED));
  const headers = [
    "case_key",
    ...document.inputs.flatMap((port) => headersOf(port, document.typeDefinitions, slotName(port))),
  ];
  const file = (
    <div className="batch-drop">
      <FileDrop
        aria-label="File of cases"
        accept=".csv,.tsv,.txt,.xlsx,.xlsm"
        placeholder="Choose a CSV or Excel file, or drop one here"
        chosen={uploaded?.fileName === PASTED ? undefined : uploaded?.fileName}
        busy={sending.isPending}
        onFile={send}
      />
    </div>
  );
  const cells = (
    <Textarea
      aria-label="Cells"
      className="mono"
      rows={6}
      wrap="off"
      placeholder={headers.join("\t")}
      value={text}
      onChange={({ target, nativeEvent }) => {
        setText(target.value);
        // Every upload is kept, so what is typed is sent only when the typing is done.
        sending.reset();
        onUploaded(undefined);
        if ((nativeEvent as InputEvent).inputType === "insertFromPaste") sendText(target.value);
      }}
      onBlur={() => uploaded || sending.isPending || sendText(text)}
    />
  );
  const tabs = [
    { key: "file", label: "From a file", content: file },
    { key: "cells", label: "Paste cells", content: cells },
  ];
  return (
    <div className="stack">
      <Tabs label="Source of the cases" tabs={tabs} />
      <p className="muted small batch-headers">
        Each row is a case, under headers such as{" "}
        {headers.map((header) => (
          <code key={header} className="prose-code">
            {header}
          </code>
        ))}
      </p>
      <ErrorNotice error={sending.error} />
    </div>
  );
}

export const isWorkbook = ({ fileName }: Uploaded) => /\.xls[xm]$/i.test(fileName);

interface ReadingFieldsProps {
  uploaded: Uploaded;
  options: ReadingOptions;
  onChange(options: ReadingOptions): void;
}

export function ReadingFields({ uploaded, options, onChange }: ReadingFieldsProps) {
  const bound = (name: keyof ReadingOptions) => ({
    value: options[name],
    onChange: ({ target }: { target: { value: string } }) => onChange({ ...options, [name]: target.value }),
  });
  return (
    <div className="batch-fields">
      {isWorkbook(uploaded) && (
        <Field label="Sheet">
          <Input placeholder="Found by its headers" {...bound("sheet")} />
        </Field>
      )}
      <Field label="Decimal mark">
        <Select {...bound("decimal")}>
          <option value="">As the numbers show</option>
          <option value=".">Point, as in 2.5</option>
          <option value=",">Comma, as in 2,5</option>
        </Select>
      </Field>
      <Field label="Columns to leave out">
        <Input placeholder="Remarks, column H" {...bound("ignore")} />
      </Field>
    </div>
  );
}
