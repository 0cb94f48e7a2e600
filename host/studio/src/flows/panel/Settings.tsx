// A Component's settings, each with the control that its declaration calls for.
import { FileText } from "lucide-react";
import { lazy, Suspense } from "react";
import { PortLine } from "../../documents";
import { Button, Diagnostics, Section } from "../../ui";
import type { Card, DeclaredPort } from "../model/cards";
import { own, sourceOf } from "../model/types";
import { useEditor, useReadOnly } from "../state/editor";
import { useRejection, ValueField } from "./ValueField";

const PaperDialog = lazy(() => import("../../reports/PaperDialog"));

const isPaper = ({ node }: Card) =>
  node?.target.kind === "component" && node.target.componentKey === "engineering_paper";

function Setting({ card, slot }: { card: Card; slot: DeclaredPort }) {
  const { attempt } = useEditor();
  const [nodeKey, settingKey] = [card.key, slot.portKey];
  const place = { id: card.id, settingKey };
  const set = (value: unknown) =>
    attempt(
      [
        value === undefined
          ? { kind: "ClearNodeSetting", nodeKey, settingKey }
          : { kind: "SetNodeSetting", nodeKey, settingKey, value },
      ],
      place,
    );
  return (
    <div className="stack tight">
      <PortLine slot={slot} />
      <ValueField
        card={card}
        slot={slot}
        label={`Setting ${nodeKey}.${settingKey}`}
        value={own(card.node?.settings, settingKey)}
        onCommit={set}
      />
      <div role="alert">
        <Diagnostics diagnostics={useRejection(place)} />
      </div>
    </div>
  );
}

function PaperButton({ card }: { card: Card }) {
  const { draft, board, open, close } = useEditor();
  const readOnly = useReadOnly();
  const edit = () => {
    const binding = card.inputs.find((port) => port.key === "values")?.binding;
    const source = binding && board.store.getState().graph.cards.get(sourceOf(binding).id);
    const type = source?.results.find((port) => port.key === binding?.portKey)?.declared?.type;
    const { typeDefinitions } = source?.offer ?? draft.store.getState().view.document;
    const apply = (value: unknown) =>
      draft.edit([{ kind: "SetNodeSetting", nodeKey: card.key, settingKey: "document", value }]);
    open(
      <Suspense>
        <PaperDialog
          nodeKey={card.key}
          document={card.node?.settings?.document}
          values={type && { type, typeDefinitions }}
          readOnly={readOnly}
          onApply={apply}
          onClose={close}
        />
      </Suspense>,
    );
  };
  return (
    <Button icon={FileText} onClick={edit}>
      {readOnly ? "Read the Paper" : "Edit the Paper"}
    </Button>
  );
}

export function Settings({ card }: { card: Card }) {
  const declared = card.offer?.settings ?? [];
  if (card.offer && isPaper(card))
    return (
      <Section title="Document">
        <PaperButton card={card} />
      </Section>
    );
  if (declared.length > 0)
    return (
      <Section title="Settings">
        {declared.map((slot) => (
          <Setting key={slot.portKey} card={card} slot={slot} />
        ))}
      </Section>
    );
  if (!card.node?.settings) return null;
  return (
    <Section title="Settings, kept as they are">
      <pre className="flow-raw" tabIndex={0}>
        {JSON.stringify(card.node.settings, null, 2)}
      </pre>
    </Section>
  );
}
