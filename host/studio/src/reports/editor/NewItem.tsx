// Asks what a new value, table or place for a result is to be, and inserts it.
import type { Editor } from "@tiptap/core";
import { useState } from "react";
import { Field, FormDialog } from "../../ui";
import { type Authored, type Definition, type ItemKind, parsePointer } from "../draft/items";
import { freePointer } from "../draft/mappings";
import { type Asking, type DeskStore, setItem, useDeskStore } from "../draft/store";
import { blankCells, type Pasted, tableOf } from "../draft/table";
import { CellInput } from "../items/CellInput";
import { NameFields, TextField, TypeFields } from "../items/DeclaredFields";
import { insertInline, insertItem } from "./commands";
import { PasteDialog } from "./PasteDialog";

export function define(store: DeskStore, kind: ItemKind, name: string, make: (key: string) => Definition): string {
  const pointer = freePointer(store.getState().draft, kind, name);
  setItem(store, pointer, make(parsePointer(pointer).last));
  return pointer;
}

export function NewItem({ editor, asking }: { editor: Editor; asking: Asking }) {
  const store = useDeskStore();
  const [given, setGiven] = useState<Authored>({ type: { kind: "float64" }, value: null });
  const change = (change: Partial<Authored>) => setGiven({ ...given, ...change });
  const { label, symbol } = given;
  const close = () => store.setState({ asking: undefined });

  if (asking.for === "table") {
    const insert = (pasted?: Pasted) => {
      const make = (key: string) => ({ ...tableOf(key, pasted ?? blankCells), label, ...(!pasted && { value: [{}] }) });
      insertItem(editor, define(store, "table", label ?? "", make));
    };
    return (
      <PasteDialog title="New table" action="Insert table" text={asking.text} onSubmit={insert} onClose={close}>
        <TextField autoFocus label="Caption" value={label} onChange={(text) => change({ label: text })} />
      </PasteDialog>
    );
  }
  const isValue = asking.for === "value";
  const insert = () => {
    const pointer = define(store, asking.for, label ?? symbol ?? "", () =>
      isValue ? given : { ...given, value: undefined },
    );
    (asking.isInline ? insertInline : insertItem)(editor, pointer);
  };
  return (
    <FormDialog
      title={isValue ? "New value" : "New result position"}
      description={isValue ? "A Flow can take it as an input." : "A Connected Flow can show a result there."}
      action="Insert"
      disabled={!label && !symbol}
      onSubmit={insert}
      onClose={close}
    >
      <NameFields value={given} onChange={change} />
      <TypeFields value={given} onChange={change} />
      {isValue && (
        <Field label="Value">
          <CellInput
            className="input"
            type={given.type}
            label="Value"
            value={given.value}
            onChange={(value) => change({ value: value ?? null })}
          />
        </Field>
      )}
    </FormDialog>
  );
}
