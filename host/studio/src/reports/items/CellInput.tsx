// The control for one plain value, in a line or in a cell of a table.
import clsx from "clsx";
import type { ComponentProps } from "react";
import { type Declared, isNumber } from "../draft/items";

type Type = Declared["type"];

const EXAMPLES: Partial<Record<Type["kind"], string>> = {
  date: "YYYY-MM-DD",
  time: "HH:MM:SS",
  datetime: "2027-01-31T09:30:00Z",
  duration: "PT90S",
};

interface CellInputProps extends Pick<ComponentProps<"input">, "className" | "placeholder" | "title" | "aria-invalid"> {
  type: Type;
  label: string;
  value: unknown;
  /** Is given nothing for an empty cell. */
  onChange(value: unknown): void;
}

export function CellInput({ type, label, value, onChange, className = "rp-input", ...rest }: CellInputProps) {
  const choices = type.kind === "boolean" ? [true, false] : type.kind === "enum" ? type.values : undefined;
  const shared = { ...rest, "aria-label": label, value: String(value ?? "") };
  if (!choices) {
    return (
      <input
        placeholder={EXAMPLES[type.kind]}
        {...shared}
        className={clsx(className, { numeric: isNumber(type) })}
        autoComplete="off"
        spellCheck={false}
        onChange={(event) => onChange(event.target.value || undefined)}
      />
    );
  }
  const isKnown = !shared.value || choices.some((choice) => String(choice) === shared.value);
  return (
    <select
      {...shared}
      className={className}
      onChange={(event) => onChange(choices.find((choice) => String(choice) === event.target.value))}
    >
      <option value="">—</option>
      {!isKnown && <option>{shared.value}</option>}
      {choices.map((choice) => (
        <option key={String(choice)} value={String(choice)}>
          {choice === true ? "Yes" : choice === false ? "No" : choice}
        </option>
      ))}
    </select>
  );
}
