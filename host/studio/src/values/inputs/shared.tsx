// What all controls of a form share: their props, their surroundings, and the faults that are theirs.
import { createContext, use } from "react";
import type { Diagnostic } from "../../api";
import { Prose } from "../../ui";
import type { Definitions, Slot } from "../slots";

export interface ControlProps {
  slot: Slot;
  /** As a person writes it. `undefined` leaves it out. */
  value: unknown;
  /** `isDone` once they have left the field or made a choice. */
  onEdit(value: unknown, isDone: boolean): void;
  label: string;
  /** The JSON Pointer at which the server reports its faults. */
  path: string;
  id?: string;
  placeholder?: string;
  /** The ids of its hint and its faults. */
  describedBy?: string;
  isCell?: boolean;
}

export const FormContext = createContext<{
  definitions?: Definitions;
  diagnostics?: readonly Diagnostic[];
  disabled?: boolean;
}>({});

export const isWithin = (fault: Diagnostic, path: string) => fault.path === path || fault.path.startsWith(`${path}/`);

export function useFaults(path: string): Diagnostic[] {
  return (use(FormContext).diagnostics ?? []).filter((fault) => isWithin(fault, path));
}

/** The attributes that each native control needs. */
export function useNative({ id, label, path, describedBy }: ControlProps) {
  const { disabled } = use(FormContext);
  const isInvalid = useFaults(path).length > 0;
  return { id, disabled, "aria-label": label, "aria-invalid": isInvalid, "aria-describedby": describedBy };
}

const MOST_FAULTS = 5;

export function Faults({ id, faults, path }: { id: string; faults: Diagnostic[]; path: string }) {
  if (faults.length === 0) return null;
  // A message begins with its place, which is plain to see here, except in a table.
  const placed = (fault: Diagnostic) => {
    const [, row, field] = /^\/(\d+)(?:\/([^/]+))?/.exec(fault.path.slice(path.length)) ?? [];
    const place = row ? `Row ${Number(row) + 1}${field ? `, ${field}` : ""}: ` : "";
    return place + fault.message.replace(/^`[^`]*`: /, "");
  };
  return (
    <div id={id} className="field-note" role="alert">
      {faults.slice(0, MOST_FAULTS).map((fault, index) => (
        <p key={index}>
          <Prose text={placed(fault)} />
          {/* The help for a missing value only repeats what the field says of itself. */}
          {fault.help && fault.code !== "PX_REQUIRED_INPUT_UNBOUND" && (
            <span className="muted">
              . <Prose text={fault.help} />
            </span>
          )}
        </p>
      ))}
      {faults.length > MOST_FAULTS && <p>And {faults.length - MOST_FAULTS} more</p>}
    </div>
  );
}
