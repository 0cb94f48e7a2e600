// Changes a result of the Flow. Its type is its source's.
import { useState } from "react";
import type { Schemas } from "../../api";
import { KEY_HINT } from "../../documents";
import { Field, FormDialog, Input } from "../../ui";
import { rename } from "../model/commands";
import { RESULTS, sourceName } from "../model/types";
import { useEditor } from "../state/editor";

export function ResultDialog({ result }: { result: Schemas["FlowResult"] }) {
  const { editAt, close } = useEditor();
  const [portKey, setKey] = useState(result.portKey);
  const [unit, setUnit] = useState(result.unit ?? "");
  const [description, setDescription] = useState(result.description ?? "");
  const submit = () =>
    editAt({ id: RESULTS, portKey }, [
      ...rename("flowResult", result.portKey, portKey),
      {
        kind: "UpdateFlowResult",
        portKey,
        source: result.source,
        unit: unit || undefined,
        description: description || undefined,
      },
    ]);
  return (
    <FormDialog
      title={`Result ${result.portKey}`}
      description={`From ${sourceName(result.source)}`}
      action="Change result"
      onSubmit={submit}
      onClose={close}
    >
      <Field label="Key" hint={KEY_HINT}>
        <Input required className="mono" value={portKey} onChange={(event) => setKey(event.target.value)} />
      </Field>
      <Field label="Unit" hint="The value is converted to it.">
        <Input value={unit} onChange={(event) => setUnit(event.target.value)} />
      </Field>
      <Field label="Description">
        <Input value={description} onChange={(event) => setDescription(event.target.value)} />
      </Field>
    </FormDialog>
  );
}
