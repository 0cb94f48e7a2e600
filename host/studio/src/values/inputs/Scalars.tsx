// The controls for single values: a choice, a line of text, and the JSON of a record that has no definition.
import clsx from "clsx";
import { type ChangeEvent, type KeyboardEvent, use, useRef, useState } from "react";
import { Input, Select, Textarea } from "../../ui";
import { briefWithUnit } from "../brief";
import { unitText } from "../format";
import { isMembers, isNumeric, isOptional, type Slot } from "../slots";
import { type ControlProps, FormContext, useNative } from "./shared";

const EXAMPLES: Partial<Record<Slot["type"]["kind"], string>> = {
  date: "2026-08-02",
  time: "09:30:00",
  datetime: "2026-08-02T09:30:00+09:00",
  duration: "PT1H30M",
};

export function choicesOf({ type, constraints }: Slot): unknown[] | undefined {
  if (constraints) return constraints.allowedValues;
  if (type.kind === "boolean") return [true, false];
  return type.kind === "enum" ? type.values : undefined;
}

/** What an emptied field means. In a cell, which has no room to say None, it is what a spreadsheet's means. */
export function emptyValue(slot: Slot, isCell?: boolean): unknown {
  if (isOptional(slot)) return undefined;
  if (isCell && slot.nullable) return null;
  return slot.type.kind === "string" ? "" : undefined;
}

/** A number may come as itself or with its unit, and an int64 as a number or as text. */
function written(value: unknown): string {
  if (value === undefined || value === null) return "";
  if (isMembers(value) && "value" in value && "unit" in value) return `${value.value} ${value.unit}`;
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export function Choice(props: ControlProps & { choices: unknown[] }) {
  const { slot, value, onEdit, placeholder } = props;
  const { definitions } = use(FormContext);
  const offered = slot.nullable && !props.choices.includes(null) ? [...props.choices, null] : props.choices;
  const isChosen = (choice: unknown) => (choice === null) === (value === null) && written(choice) === written(value);
  // A pasted value may be none of them, and must still be seen until the server has judged it.
  const choices = value === undefined || offered.some(isChosen) ? offered : [...offered, value];
  const chosen = value === undefined ? -1 : choices.findIndex(isChosen);
  return (
    <Select
      {...useNative(props)}
      className={clsx({ muted: chosen < 0 })}
      value={chosen}
      onChange={(event) => onEdit(choices[Number(event.target.value)], true)}
    >
      <option value={-1}>{placeholder ?? (isOptional(slot) ? "Not set" : "Choose…")}</option>
      {choices.map((choice, index) => (
        <option key={index} value={index}>
          {briefWithUnit(choice, slot, definitions)}
        </option>
      ))}
    </Select>
  );
}

/** Reports each key, and then once that the typing is done. */
function useTyping({ value, onEdit }: ControlProps, read: (text: string) => unknown) {
  const isChanged = useRef(false);
  const finish = () => {
    if (isChanged.current) onEdit(value, true);
    isChanged.current = false;
  };
  return {
    onChange(event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) {
      isChanged.current = true;
      onEdit(read(event.target.value), false);
    },
    onBlur: finish,
    onKeyDown(event: KeyboardEvent) {
      if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
      if (event.currentTarget instanceof HTMLTextAreaElement) event.preventDefault();
      finish();
    },
  };
}

export function Text(props: ControlProps) {
  const { slot, value, isCell } = props;
  const { kind } = slot.type;
  const text = written(value);
  const shared = {
    ...useNative(props),
    ...useTyping(props, (typed) => (typed === "" ? emptyValue(slot, isCell) : typed)),
    value: text,
    placeholder: value === null ? "None" : (props.placeholder ?? (EXAMPLES[kind] && `e.g. ${EXAMPLES[kind]}`)),
  };
  if (kind === "string" && !isCell) return <Textarea {...shared} className="value-lines" rows={1} spellCheck={false} />;
  if (kind === "date" && !isCell && value !== null) return <Input {...shared} type="date" max="9999-12-31" />;
  // Someone who types a unit of their own must not see the port's after it.
  const unit = isCell || !/^[\s\d.,eE+-]*$/.test(text) ? "" : unitText(slot.unit);
  return (
    <div className="value-amount">
      <Input
        {...shared}
        className={clsx({ numeric: isCell && isNumeric(slot) })}
        style={unit ? { paddingRight: `calc(${Math.min(unit.length, 12)}ch + 18px)` } : undefined}
        aria-description={unit ? `in ${slot.unit}` : undefined}
      />
      {unit && <span className="truncate">{unit}</span>}
    </div>
  );
}

/** Text that is not JSON is sent as it is, and the server says what it expected. */
export function JsonText(props: ControlProps) {
  const [typed, setTyped] = useState<{ text: string; value: unknown }>();
  const { onChange, onBlur } = useTyping(props, (text) => {
    let value: unknown;
    try {
      value = text.trim() ? JSON.parse(text) : undefined;
    } catch {
      value = text;
    }
    setTyped({ text, value });
    return value;
  });
  const text = typed && typed.value === props.value ? typed.text : written(props.value);
  return (
    <Textarea
      {...useNative(props)}
      className="mono"
      placeholder="{ }"
      value={text}
      onChange={onChange}
      onBlur={onBlur}
    />
  );
}
