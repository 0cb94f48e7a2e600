// A value that a person writes, with its label, symbol and unit.
import { fieldsOf, slotKey, ValueInput } from "../../values";
import { type Authored, isNumber, isPlain, parsePointer } from "../draft/items";
import { CellInput } from "./CellInput";
import { NameFields, TypeFields } from "./DeclaredFields";
import { Faults } from "./Faults";
import { FieldRow } from "./FieldRow";
import { useSymbol } from "./Name";
import type { Item } from "./useItem";

export function ValueControl({ item, className }: { item: Item<Authored>; className?: string }) {
  const { definition, name, faults, change } = item;
  const set = (value: unknown) => change({ value: value ?? null });
  if (!isPlain(definition.type)) {
    return (
      <ValueInput
        slot={definition}
        definitions={definition.typeDefinitions}
        label={name}
        value={definition.value ?? undefined}
        diagnostics={faults}
        path={`${item.pointer}/value`}
        onChange={set}
      />
    );
  }
  return (
    <CellInput
      type={definition.type}
      label={name}
      className={className}
      value={definition.value}
      aria-invalid={faults.length > 0}
      onChange={set}
    />
  );
}

export function ValueFaults({ item: { definition, faults, pointer } }: { item: Item<Authored> }) {
  const isEmpty = definition.value === null && faults[0]?.path === `${pointer}/value`;
  if (isEmpty) return <p className="rp-faults">Enter a value.</p>;
  const isShownByControl = (path: string) => !isPlain(definition.type) && path.startsWith(`${pointer}/value`);
  return <Faults faults={faults.filter((fault) => !isShownByControl(fault.path))} />;
}

export function ValueRow({ item }: { item: Item<Authored> }) {
  const { definition, name, change } = item;
  const symbol = useSymbol(definition.symbol ?? parsePointer(item.pointer).last) ?? definition.symbol;
  const fields = definition.type.kind === "record" ? fieldsOf(definition, definition.typeDefinitions) : undefined;
  const lines = fields?.every((field) => isPlain(field.type)) ? fields : undefined;
  return (
    <>
      <div className="rp-quantity written">
        <input
          className="rp-input"
          aria-label="Label"
          placeholder={symbol ? "Add a label" : name}
          value={definition.label ?? ""}
          onChange={(event) => change({ label: event.target.value || undefined })}
        />
        <div>{symbol}</div>
        <div className={isPlain(definition.type) ? "rp-amount" : "rp-compound"}>
          {!lines && <ValueControl item={item} className="rp-input boxed" />}
          {isNumber(definition.type) && (
            <input
              className="rp-input rp-unit"
              aria-label="Unit"
              placeholder="unit"
              spellCheck={false}
              value={definition.unit ?? ""}
              onChange={(event) => change({ unit: event.target.value || undefined })}
            />
          )}
        </div>
      </div>
      {lines?.map((field) => (
        <FieldRow key={slotKey(field)} item={item} field={field} />
      ))}
      {lines ? <Faults faults={item.faults} /> : <ValueFaults item={item} />}
    </>
  );
}

export function ValueDetails({ item }: { item: Item<Authored> }) {
  return (
    <>
      <NameFields value={item.definition} onChange={item.change} />
      <TypeFields value={item.definition} onChange={item.change} />
    </>
  );
}
