// One port of a Connected Flow, with what it is mapped to and all else that would fit.
import { Columns3, Crosshair, Plus } from "lucide-react";
import { useId } from "react";
import type { Diagnostic } from "../../api";
import { Button, count, IconButton, Select } from "../../ui";
import { unitText } from "../../values";
import { equal } from "../draft/equal";
import { type Declared, type Definition, nameOf, pointerOf } from "../draft/items";
import type { Source, Target } from "../draft/mappings";
import { useDesk } from "../draft/store";
import { Faults } from "../items/Faults";

export function reveal(pointer: string) {
  const element = document.querySelector(`[data-item="${CSS.escape(pointer)}"]`);
  element?.scrollIntoView({ block: "center" });
  element?.querySelector<HTMLElement>("[aria-invalid=true], .boxed, button.rp-part")?.focus();
  element?.animate([{ backgroundColor: "var(--accent-soft)" }, {}], 1200);
}

function describe(end: Source | Target, items: Record<string, Definition>): string {
  const pointer = pointerOf(end.kind, end);
  const rows = "rowKeys" in end && end.rowKeys ? ` (${count(end.rowKeys.length, "row")})` : "";
  const name = nameOf(pointer, items[pointer]) + rows;
  if (end.kind === "reportTableCell") return `${name}: ${end.fieldKey} of ${end.rowKey}`;
  return end.kind === "reportTableColumn" ? `${name}: column ${end.fieldKey}` : name;
}

interface PortRowProps<End> {
  port: { portKey: string; declared?: Declared; choices: End[] };
  end?: End;
  faults: Diagnostic[];
  /** What it says while it is mapped to nothing. */
  none: string;
  /** What making an item for it is called, if one can be made. */
  fresh?: string;
  onChoose(end: End | undefined): void;
  onMake(declared: Declared): void;
  /** For a port that can be mapped column by column. */
  onColumns?(): void;
}

export function PortRow<End extends Source | Target>({
  port,
  end,
  faults,
  none,
  fresh,
  onChoose,
  onMake,
  onColumns,
}: PortRowProps<End>) {
  const id = useId();
  const { items, readOnly } = useDesk((desk) => ({ items: desk.draft.items, readOnly: desk.readOnly }));
  const { portKey, declared } = port;
  // A table may be mapped with its fields in another order, and is still the same choice.
  const identity = (it?: End) => it && [pointerOf(it.kind, it), describe(it, items)];
  const isOwn = (choice: End) => equal(identity(choice), identity(end));
  const choices = end && !port.choices.some(isOwn) ? [end, ...port.choices] : port.choices;
  return (
    <li className="rp-port">
      <label htmlFor={id} className="truncate" title={declared?.label ?? undefined}>
        {declared?.symbol ?? portKey} <span className="muted">{unitText(declared?.unit)}</span>
      </label>
      <Select
        id={id}
        value={choices.findIndex(isOwn)}
        disabled={readOnly}
        className={end ? undefined : "muted"}
        aria-invalid={faults.length > 0}
        onChange={(event) => onChoose(choices[Number(event.target.value)])}
      >
        <option value={-1}>{none}</option>
        {choices.map((choice, index) => (
          <option key={index} value={index}>
            {describe(choice, items)}
          </option>
        ))}
      </Select>
      {end ? (
        <IconButton
          small
          icon={Crosshair}
          label={`Find ${portKey} in the Report`}
          onClick={() => reveal(pointerOf(end.kind, end))}
        />
      ) : (
        fresh &&
        declared &&
        !readOnly && <IconButton small icon={Plus} label={`${fresh} for ${portKey}`} onClick={() => onMake(declared)} />
      )}
      {onColumns && !readOnly && (
        <Button
          small
          variant="ghost"
          className="rp-columns"
          icon={Columns3}
          aria-label={`Columns of ${portKey}`}
          onClick={onColumns}
        >
          Columns
        </Button>
      )}
      <Faults faults={faults} />
    </li>
  );
}
