// One field of a written record, on a line of its own.
import { isWithin, member, type Slot, slotKey, slotName, unitText, withMember } from "../../values";
import type { Authored } from "../draft/items";
import { inWords } from "../draft/keys";
import { CellInput } from "./CellInput";
import { useSymbol } from "./Name";
import type { Item } from "./useItem";

export function FieldRow({ item, field }: { item: Item<Authored>; field: Slot }) {
  const [key, name] = [slotKey(field), slotName(field)];
  const symbol = useSymbol(name);
  const record = item.definition.value;
  return (
    <div className="rp-quantity written rp-field">
      <div>{!symbol && inWords(name)}</div>
      <div>{symbol}</div>
      <div className="rp-amount">
        <CellInput
          type={field.type}
          label={`${item.name}, ${name}`}
          className="rp-input boxed"
          value={member(record, key)}
          aria-invalid={item.faults.some((fault) => isWithin(fault, `${item.pointer}/value/${key}`))}
          onChange={(value) => item.change({ value: withMember(record, key, value) })}
        />
        <span className="rp-unit">{unitText(field.unit)}</span>
      </div>
    </div>
  );
}
