// The parts that someone else changed while they were being edited here, each with a choice.
import { Button, count, Digest, Notice } from "../../ui";
import type { Connection, Draft } from "../draft/draft";
import { type Authored, type Definition, nameOf } from "../draft/items";
import { inWords } from "../draft/keys";
import type { Conflict } from "../draft/merge";
import { useDesk, useDeskStore } from "../draft/store";

function Theirs({ group, theirs }: Conflict) {
  if (group === "about") return String(theirs);
  if (group === "connections") {
    const { flowTarget, inputMappings, resultMappings } = theirs as Connection;
    return (
      <>
        revision <Digest value={flowTarget.revisionRef} /> with{" "}
        {count(inputMappings.length + resultMappings.length, "mapping")}
      </>
    );
  }
  const { value, unit, label } = theirs as Authored;
  if (Array.isArray(value)) return count(value.length, "row");
  return [typeof value === "object" ? JSON.stringify(value) : (value ?? label), unit]
    .filter((it) => it != null)
    .join(" ");
}

function partName({ group, key }: Conflict, draft: Draft): string {
  if (group === "items") return nameOf(key, draft.items[key] as Definition);
  return group === "connections"
    ? `The connection ${key}`
    : inWords(key.replace(/[A-Z]/g, (it) => `_${it.toLowerCase()}`));
}

export function Conflicts() {
  const store = useDeskStore();
  const { conflicts, draft } = useDesk(({ conflicts, draft }) => ({ conflicts, draft }));
  const settle = (conflict: Conflict, takesTheirs: boolean) => {
    const { group, key, theirs } = conflict;
    store.setState({
      conflicts: conflicts.filter((other) => other !== conflict),
      draft: takesTheirs ? { ...draft, [group]: { ...draft[group], [key]: theirs } } : draft,
    });
  };
  return conflicts.map((conflict) => (
    <div key={conflict.group + conflict.key} role="alert">
      <Notice
        tone="warning"
        actions={
          <>
            {conflict.group !== "blocks" && (
              <Button small onClick={() => settle(conflict, true)}>
                Use theirs
              </Button>
            )}
            <Button small onClick={() => settle(conflict, false)}>
              {conflict.group === "blocks" ? "I have checked it" : "Keep mine"}
            </Button>
          </>
        }
      >
        {conflict.group === "blocks" ? (
          "Text that you edited was also changed elsewhere. Both are in the Report now, with yours below."
        ) : (
          <>
            <strong>{partName(conflict, draft)}</strong> was also changed elsewhere, to{" "}
            <strong>
              <Theirs {...conflict} />
            </strong>
            .
          </>
        )}
      </Notice>
    </div>
  ));
}
