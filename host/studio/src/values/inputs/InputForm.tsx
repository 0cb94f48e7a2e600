// The form for a set of ports, and the control for one. Values stay as people write them; the server judges them.
import type { Diagnostic } from "../../api";
import { type Definitions, type Members, type Slot, withMember } from "../slots";
import { Fields, Judged } from "./Control";
import { FormContext } from "./shared";

interface Surroundings {
  definitions?: Definitions;
  diagnostics?: readonly Diagnostic[];
  disabled?: boolean;
}

interface ValueInputProps extends Surroundings {
  slot: Slot;
  value: unknown;
  onChange(value: unknown): void;
  /** When the person leaves the field, presses Enter or makes a choice. */
  onCommit?(value: unknown): void;
  label: string;
  /** It shows the diagnostics at and below this. */
  path?: string;
  placeholder?: string;
  id?: string;
}

export function ValueInput({
  definitions,
  diagnostics,
  disabled,
  onChange,
  onCommit,
  path = "",
  ...rest
}: ValueInputProps) {
  const edit = (value: unknown, isDone: boolean) => {
    onChange(value);
    if (isDone) onCommit?.(value);
  };
  return (
    <FormContext value={{ definitions, diagnostics, disabled }}>
      <div className="field">
        <Judged {...rest} path={path} onEdit={edit} />
      </div>
    </FormContext>
  );
}

interface InputFormProps extends Surroundings {
  ports: readonly Slot[];
  values: Members;
  onChange(values: Members, changedKey: string): void;
  onCommit?(key: string, value: unknown): void;
  /** Where the diagnostics have these values. */
  base?: string;
}

export function InputForm({ ports, values, onChange, onCommit, base = "/inputs", ...surroundings }: InputFormProps) {
  const edit = (key: string, value: unknown, isDone: boolean) => {
    onChange(withMember(values, key, value), key);
    if (isDone) onCommit?.(key, value);
  };
  return (
    <FormContext value={surroundings}>
      <div className="stack">
        <Fields slots={ports} values={values} base={base} onEdit={edit} />
      </div>
    </FormContext>
  );
}
