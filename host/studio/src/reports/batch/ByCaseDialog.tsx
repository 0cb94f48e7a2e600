// Chooses the results that a new table shows, with a row for each case.
import { useState } from "react";
import { Checkbox, FormDialog } from "../../ui";
import { useDesk, useDeskStore } from "../draft/store";
import { insertItem } from "../editor/commands";
import { columnsFor, showByCase } from "./byCase";

export function ByCaseDialog({ connectionKey, onClose }: { connectionKey: string; onClose(): void }) {
  const store = useDeskStore();
  const { results, editor } = useDesk(({ view, editor }) => ({
    results: view?.connections[connectionKey]?.results,
    editor,
  }));
  const [leftOut, setLeftOut] = useState<string[]>([]);
  const ports = (results ?? []).filter((port) => columnsFor(port.portKey, port.declared).length > 0);
  const chosen = ports.filter((port) => !leftOut.includes(port.portKey));
  const insert = () => {
    const pointer = showByCase(store, connectionKey, chosen);
    if (pointer && editor) insertItem(editor, pointer);
  };
  return (
    <FormDialog
      title="Show results by case"
      description="The table has a row for each case of a Batch, and a column for each of these."
      action="Insert table"
      disabled={chosen.length === 0}
      onSubmit={insert}
      onClose={onClose}
    >
      {ports.map(({ portKey }) => (
        <Checkbox
          key={portKey}
          label={portKey}
          checked={!leftOut.includes(portKey)}
          onChange={({ target }) =>
            setLeftOut(target.checked ? leftOut.filter((it) => it !== portKey) : [...leftOut, portKey])
          }
        />
      ))}
      {ports.length === 0 && <p className="muted">This Flow has no result that fits in a cell.</p>}
    </FormDialog>
  );
}
