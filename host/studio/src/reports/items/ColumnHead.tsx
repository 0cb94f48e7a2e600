// The header of a table's column, which opens its name, type and unit.
import clsx from "clsx";
import { KeyRound, Trash2 } from "lucide-react";
import { useState } from "react";
import { Button, Checkbox, Popover } from "../../ui";
import { unitText } from "../../values";
import { type Authored, isNumber, rowOf } from "../draft/items";
import { type Column, columnName, renamed, setColumn, withRecord } from "../draft/table";
import { TextField, TypeFields } from "./DeclaredFields";
import { Name } from "./Name";

interface ColumnHeadProps {
  table: Authored;
  column: Column;
  isMapped: boolean;
  onChange(table: Authored): void;
}

function ColumnFields({ table, column, isMapped, onChange }: ColumnHeadProps) {
  const [name, setName] = useState(columnName(column));
  const isKey = rowOf(table)?.rowKeyField === column.fieldKey;
  const change = (change: Partial<Column>) => onChange(setColumn(table, column, { ...column, ...change }));
  const rename = (text = "") => {
    setName(text);
    change(renamed(table, column, text.trim(), isMapped));
  };
  return (
    <div className="rp-details stack">
      <TextField label="Name" value={name} onChange={rename} />
      <TypeFields value={column} onChange={change} />
      {isKey ? (
        <p className="muted small">This is the row key: it tells the rows apart.</p>
      ) : (
        <>
          <Checkbox
            label="Cells may be empty"
            checked={!column.required}
            onChange={(event) => change({ required: !event.target.checked })}
          />
          <div className="row">
            <Button small icon={KeyRound} onClick={() => onChange(withRecord(table, { rowKeyField: column.fieldKey }))}>
              Use as row key
            </Button>
            <Button small icon={Trash2} onClick={() => onChange(setColumn(table, column))}>
              Remove column
            </Button>
          </div>
        </>
      )}
    </div>
  );
}

export function ColumnHead(props: ColumnHeadProps) {
  const { table, column } = props;
  const [openOn, setOpenOn] = useState<number>();
  // It closes when its column is removed, and the next takes its place.
  const width = rowOf(table)?.fields.length;
  const trigger = (
    <button type="button" className="rp-column">
      {rowOf(table)?.rowKeyField === column.fieldKey && <KeyRound />}
      <Name name={columnName(column)} /> <span className="rp-muted">{unitText(column.unit)}</span>
    </button>
  );
  return (
    <th className={clsx({ numeric: isNumber(column.type) })}>
      <Popover
        label={`Column ${columnName(column)}`}
        trigger={trigger}
        open={openOn === width}
        onOpenChange={(open) => setOpenOn(open ? width : undefined)}
      >
        <ColumnFields {...props} />
      </Popover>
    </th>
  );
}
