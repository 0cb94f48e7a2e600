// Makes a viewer of some of the Flow's results.
import { useState } from "react";
import { freeKey } from "../../documents";
import { Checkbox, FormDialog, Notice } from "../../ui";
import { useSight } from "../canvas/viewport";
import { viewerId } from "../model/types";
import { useDocument, useEditor } from "../state/editor";

export function ResultChoices({
  chosen,
  disabled,
  onChange,
}: {
  chosen: string[];
  disabled?: boolean;
  onChange(keys: string[]): void;
}) {
  return useDocument().results.map(({ portKey, symbol }) => (
    <Checkbox
      key={portKey}
      label={symbol ?? portKey}
      disabled={disabled}
      checked={chosen.includes(portKey)}
      onChange={(event) =>
        onChange(event.target.checked ? [...chosen, portKey] : chosen.filter((key) => key !== portKey))
      }
    />
  ));
}

export function ViewerDialog() {
  const { draft, close } = useEditor();
  const { reveal } = useSight();
  const document = useDocument();
  const [results, setResults] = useState(document.results.slice(0, 1).map((result) => result.portKey));
  const submit = async () => {
    const viewerKey = freeKey("viewer", Object.keys(document.presentation.viewers ?? {}));
    const viewer = { renderer: { key: "core.result" as const, version: 1 }, results, position: { x: 0, y: 0 } };
    await draft.edit([{ kind: "SetResultViewer", viewerKey, viewer }]);
    void reveal(viewerId(viewerKey));
  };
  return (
    <FormDialog
      title="New result viewer"
      description="It shows these results on the canvas after each Run."
      action="Add viewer"
      disabled={results.length === 0}
      onSubmit={submit}
      onClose={close}
    >
      {document.results.length === 0 && (
        <Notice>The Flow has no results yet. Connect a port to its Results card first.</Notice>
      )}
      <ResultChoices chosen={results} onChange={setResults} />
    </FormDialog>
  );
}
