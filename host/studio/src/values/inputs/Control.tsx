// Chooses the control for a slot's type, and sets labelled controls out as the fields of a form or a record.
import { CircleOff } from "lucide-react";
import { use, useId } from "react";
import { IconButton } from "../../ui";
import { brief } from "../brief";
import {
  type Definitions,
  fieldsOf,
  hasFields,
  hasRows,
  isOptional,
  type Members,
  member,
  type Slot,
  slotKey,
  slotName,
  typeName,
  withBlanks,
  withMember,
} from "../slots";
import { FileInput } from "./FileInput";
import { RowsInput } from "./RowsInput";
import { Choice, choicesOf, JsonText, Text } from "./Scalars";
import { type ControlProps, Faults, FormContext, isWithin, useFaults } from "./shared";

const ownFields = (slot: Slot, definitions: Definitions) =>
  slot.constraints ? undefined : fieldsOf(slot, definitions);

function RecordInput({ slot, fields, value, onEdit, label, path }: ControlProps & { fields: Slot[] }) {
  const { definitions } = use(FormContext);
  const edit = (key: string, cell: unknown, isDone: boolean) => {
    const next = withMember(value, key, cell);
    const isEmpty = Object.values(next).every((part) => part === "" || (Array.isArray(part) && part.length === 0));
    onEdit(isEmpty && isOptional(slot) ? undefined : withBlanks(fields, next, definitions), isDone);
  };
  return (
    <fieldset className="value-group" aria-label={label}>
      {value === null && <p className="muted small">None</p>}
      <Fields slots={fields} values={value} base={path} within={label} onEdit={edit} />
    </fieldset>
  );
}

export function Control(props: ControlProps) {
  const { slot, value, onEdit, label, isCell } = props;
  const { definitions, disabled } = use(FormContext);
  const [choices, fields] = [choicesOf(slot), ownFields(slot, definitions)];
  if (choices) return <Choice {...props} choices={choices} />;
  const Plain = hasRows(slot)
    ? RowsInput
    : hasFields(slot)
      ? JsonText
      : slot.type.kind === "artifact"
        ? FileInput
        : Text;
  const control = fields ? <RecordInput {...props} fields={fields} /> : <Plain {...props} />;
  if (!slot.nullable || isCell) return control;
  return (
    <div className="value-beside">
      {control}
      <IconButton
        icon={CircleOff}
        label={`Set ${label} to None`}
        aria-pressed={value === null}
        disabled={disabled}
        onClick={() => onEdit(value === null ? undefined : null, true)}
      />
    </div>
  );
}

/** A control, with those of its faults that no field inside it shows. */
export function Judged(props: ControlProps) {
  const { slot, path, describedBy = "" } = props;
  const id = useId();
  const inner = ownFields(slot, use(FormContext).definitions)?.map((field) => `${path}/${slotKey(field)}`);
  const faults = useFaults(path).filter((fault) => !inner?.some((place) => isWithin(fault, place)));
  return (
    <>
      <Control {...props} describedBy={`${faults.length > 0 ? id : ""} ${describedBy}`.trim() || undefined} />
      <Faults id={id} faults={faults} path={path} />
    </>
  );
}

interface FieldsProps {
  slots: readonly Slot[];
  values: Members | unknown;
  base: string;
  /** The label of the record that has them. */
  within?: string;
  onEdit(key: string, value: unknown, isDone: boolean): void;
}

export function Fields({ slots, values, base, within, onEdit }: FieldsProps) {
  const prefix = useId();
  const { definitions } = use(FormContext);
  return slots.map((slot) => {
    const [key, name] = [slotKey(slot), slotName(slot)];
    const id = `${prefix}-${key}`;
    const hint = slot.description && slot.description !== name ? slot.description : undefined;
    return (
      <div key={key} className="field">
        <div className="value-label">
          <label htmlFor={id} title={typeName(slot)}>
            {name}
          </label>
          <span id={`${id}-hint`} className="muted grow">
            {hint}
          </span>
          {isOptional(slot) && <span className="muted">Optional</span>}
        </div>
        <Judged
          id={id}
          slot={slot}
          label={within ? `${within}, ${name}` : name}
          path={`${base}/${key}`}
          value={member(values, key)}
          placeholder={slot.default === undefined ? undefined : brief(slot.default, slot, definitions)}
          describedBy={hint && `${id}-hint`}
          onEdit={(value, isDone) => onEdit(key, value, isDone)}
        />
      </div>
    );
  });
}
