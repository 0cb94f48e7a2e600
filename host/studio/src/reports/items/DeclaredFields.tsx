// The fields that say what a value, a column or a place for a result is.
import { Field, Input, Select } from "../../ui";
import { type Declared, isNumber } from "../draft/items";

const TYPES: Record<string, string> = {
  float64: "Number",
  int64: "Whole number",
  decimal: "Exact decimal",
  string: "Text",
  boolean: "Yes or no",
  date: "Date",
};

interface Edits<T> {
  value: T;
  onChange(change: Partial<T>): void;
}

export function TextField({ label, value, onChange, ...rest }: TextFieldProps) {
  return (
    <Field label={label}>
      <Input {...rest} value={value ?? ""} onChange={(event) => onChange(event.target.value || undefined)} />
    </Field>
  );
}

interface TextFieldProps {
  label: string;
  value?: string | null;
  placeholder?: string;
  autoFocus?: boolean;
  onChange(text: string | undefined): void;
}

export function NameFields({ value, onChange }: Edits<Declared>) {
  return (
    <div className="rp-pair">
      <TextField label="Label" value={value.label} onChange={(label) => onChange({ label })} />
      <TextField label="Symbol" placeholder="M_Ed" value={value.symbol} onChange={(symbol) => onChange({ symbol })} />
    </div>
  );
}

/** A type that came from a Flow, such as a record, is only named. */
export function TypeFields({ value, onChange }: Edits<Pick<Declared, "type" | "unit">>) {
  const { kind } = value.type;
  const choose = (chosen: string) => {
    const type = { kind: chosen } as Declared["type"];
    onChange({ type, unit: isNumber(type) ? value.unit : undefined });
  };
  return (
    <div className="rp-pair">
      <Field label="Type">
        <Select value={kind} disabled={!TYPES[kind]} onChange={(event) => choose(event.target.value)}>
          {Object.entries(TYPES[kind] ? TYPES : { [kind]: kind }).map(([each, name]) => (
            <option key={each} value={each}>
              {name}
            </option>
          ))}
        </Select>
      </Field>
      {(isNumber(value.type) || value.unit) && (
        <TextField label="Unit" placeholder="None" value={value.unit} onChange={(unit) => onChange({ unit })} />
      )}
    </div>
  );
}

export function FiguresField({
  value,
  onChange,
  usual,
}: Edits<Pick<Declared, "significantFigures">> & { usual: string }) {
  return (
    <Field label="Significant figures">
      <Select
        value={value.significantFigures ?? ""}
        onChange={(event) => onChange({ significantFigures: Number(event.target.value) || undefined })}
      >
        <option value="">{usual}</option>
        {Array.from({ length: 14 }, (_, index) => (
          <option key={index}>{index + 2}</option>
        ))}
      </Select>
    </Field>
  );
}
