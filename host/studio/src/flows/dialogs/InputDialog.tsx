// Declares an input of the Flow, or changes one.
import { useState } from "react";
import type { Schemas } from "../../api";
import { KEY_HINT } from "../../documents";
import { Checkbox, Field, FormDialog, Input, Select, Textarea } from "../../ui";
import { kindName, type Type } from "../../values";
import { rename } from "../model/commands";
import { INPUTS } from "../model/types";
import { useDraft, useEditor } from "../state/editor";

type InputPort = Schemas["InputPort"];

const PLAIN = [
  "float64",
  "int64",
  "decimal",
  "boolean",
  "string",
  "date",
  "time",
  "datetime",
  "duration",
  "artifact",
] as const;

export function InputDialog({ input }: { input?: InputPort }) {
  const { editAt, close } = useEditor();
  const { document, offers } = useDraft((state) => state.view);
  const [port, setPort] = useState<InputPort>(input ?? { portKey: "", type: { kind: "float64" } });
  const change = (members: Partial<InputPort>) => setPort({ ...port, ...members });
  const records = [document, ...offers].flatMap((each) => each.typeDefinitions?.records ?? []);
  const types: Type[] = [
    ...PLAIN.map((kind) => ({ kind })),
    { kind: "enum", values: [] },
    ...PLAIN.slice(0, 5).map((kind): Type => ({ kind: "list", item: { kind } })),
    ...records.flatMap(({ recordKey }): Type[] => [
      { kind: "record", recordKey },
      { kind: "table", recordKey },
    ]),
    ...(input ? [input.type] : []),
  ];
  const byName = new Map(types.map((type) => [kindName(type), type]));

  const submit = () => {
    const type = port.type.kind === "enum" ? { ...port.type, values: port.type.values.filter(Boolean) } : port.type;
    const declared = { input: { ...port, type }, records };
    if (!input) return editAt({ id: INPUTS, portKey: port.portKey }, [{ kind: "AddFlowInput", ...declared }]);
    return editAt({ id: INPUTS, portKey: port.portKey }, [
      ...rename("flowInput", input.portKey, port.portKey),
      { kind: "UpdateFlowInput", ...declared },
    ]);
  };
  return (
    <FormDialog
      title={input ? `Input ${input.portKey}` : "New Flow input"}
      action={input ? "Change input" : "Add input"}
      onSubmit={submit}
      onClose={close}
    >
      <Field label="Key" hint={KEY_HINT}>
        <Input
          required
          className="mono"
          value={port.portKey}
          onChange={(event) => change({ portKey: event.target.value, symbol: undefined })}
        />
      </Field>
      <div className="flow-pair">
        <Field label="Type">
          <Select
            value={kindName(port.type)}
            onChange={(event) => change({ type: byName.get(event.target.value), constraints: undefined })}
          >
            {[...byName.keys()].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
        </Field>
        <Field label="Unit">
          <Input
            placeholder="None, or such as kN*m"
            value={port.unit ?? ""}
            onChange={(event) => change({ unit: event.target.value || undefined })}
          />
        </Field>
      </div>
      {port.type.kind === "enum" && (
        <Field label="Values" hint="One on each line">
          <Textarea
            required
            value={port.type.values.join("\n")}
            onChange={(event) => change({ type: { kind: "enum", values: event.target.value.split("\n") } })}
          />
        </Field>
      )}
      <Field label="Description">
        <Input
          value={port.description ?? ""}
          onChange={(event) => change({ description: event.target.value || undefined })}
        />
      </Field>
      <Checkbox
        label="A Run may leave it out"
        checked={port.required === false}
        onChange={(event) => change({ required: event.target.checked ? false : undefined })}
      />
      <Checkbox
        label="It may be None"
        checked={Boolean(port.nullable)}
        onChange={(event) => change({ nullable: event.target.checked || undefined })}
      />
    </FormDialog>
  );
}
