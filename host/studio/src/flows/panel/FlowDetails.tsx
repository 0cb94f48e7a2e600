// The details of the Flow itself: its name, its inputs and its results.
import { Ellipsis, Link2, PenLine, Plus, Trash2 } from "lucide-react";
import type { ReactElement } from "react";
import { PortLine } from "../../documents";
import { Diagnostics, Digest, Facts, IconButton, Menu, MenuItem, Section } from "../../ui";
import { InputDialog } from "../dialogs/InputDialog";
import { ResultDialog } from "../dialogs/ResultDialog";
import { SourcePicker } from "../dialogs/SourcePicker";
import { bindingTo, type Card } from "../model/cards";
import { connect, exposeAsResult, removeInput, removeResult } from "../model/commands";
import { type Command, INPUTS, RESULTS, sourceName } from "../model/types";
import { useBoard, useDocument, useDraft, useEditor, useReadOnly } from "../state/editor";
import { TextField } from "./TextField";

function PortMenu({
  name,
  dialog,
  picker,
  removal,
}: {
  name: string;
  dialog: ReactElement;
  picker?: ReactElement;
  removal(): Command[];
}) {
  const { open, attempt } = useEditor();
  if (useReadOnly()) return null;
  return (
    <Menu trigger={<IconButton small icon={Ellipsis} label={`Actions for ${name}`} />}>
      <MenuItem icon={PenLine} onSelect={() => open(dialog)}>
        Change…
      </MenuItem>
      {picker && (
        <MenuItem icon={Link2} onSelect={() => open(picker)}>
          Connect to…
        </MenuItem>
      )}
      <MenuItem icon={Trash2} danger onSelect={() => attempt(removal())}>
        Remove
      </MenuItem>
    </Menu>
  );
}

export function FlowInputs() {
  const { open } = useEditor();
  const { inputs } = useDocument();
  const graph = useBoard((state) => state.graph);
  const add = !useReadOnly() && (
    <IconButton small icon={Plus} label="Add an input" onClick={() => open(<InputDialog />)} />
  );
  return (
    <Section title="Inputs" action={add}>
      {inputs.length === 0 && (
        <p className="muted small">What a Run asks for. Add one here, or connect a Node's port to the Inputs card.</p>
      )}
      {inputs.map((input) => (
        <PortLine key={input.portKey} slot={input}>
          <PortMenu
            name={`input ${input.portKey}`}
            dialog={<InputDialog input={input} />}
            removal={() => removeInput(graph, input.portKey)}
          />
        </PortLine>
      ))}
      <Diagnostics diagnostics={graph.cards.get(INPUTS)?.results.flatMap((port) => port.faults) ?? []} />
    </Section>
  );
}

export function FlowResults() {
  const { open, attempt } = useEditor();
  const document = useDocument();
  const graph = useBoard((state) => state.graph);
  const card = graph.cards.get(RESULTS) as Card;
  const picker = (
    <SourcePicker
      title="Add a result from"
      target={card}
      onChoose={(source, port) => attempt([exposeAsResult(document, source, port)])}
    />
  );
  const repoint = (portKey: string) => (
    <SourcePicker
      title={`Connect ${portKey} to`}
      target={card}
      onChoose={(source, port) =>
        attempt([connect(card, portKey, bindingTo(source, port.key))], { id: RESULTS, portKey }, true)
      }
    />
  );
  const add = !useReadOnly() && <IconButton small icon={Plus} label="Add a result" onClick={() => open(picker)} />;
  return (
    <Section title="Results" action={add}>
      {document.results.length === 0 && (
        <p className="muted small">
          What a Run gives back. Add one here, or connect a Node's port to the Results card.
        </p>
      )}
      {document.results.map((result) => (
        <PortLine
          key={result.portKey}
          slot={{ ...result, description: result.description ?? `From ${sourceName(result.source)}` }}
        >
          <PortMenu
            name={`result ${result.portKey}`}
            dialog={<ResultDialog result={result} />}
            picker={repoint(result.portKey)}
            removal={() => removeResult(graph, result.portKey)}
          />
        </PortLine>
      ))}
      <Diagnostics diagnostics={card.inputs.flatMap((port) => port.faults)} />
    </Section>
  );
}

export function FlowDetails() {
  const { attempt } = useEditor();
  const { label, description, flowKey } = useDocument();
  const { revisionRef, sourceFile } = useDraft((state) => state.base);
  return (
    <>
      <div className="side-section stack">
        <TextField label="Name" value={label} onCommit={(label) => attempt([{ kind: "SetFlowMetadata", label }])} />
        <TextField
          label="Description"
          long
          value={description}
          onCommit={(description) => attempt([{ kind: "SetFlowMetadata", description }])}
        />
        <Facts
          facts={{
            Key: <code>{flowKey}</code>,
            Revision: <Digest value={revisionRef} />,
            Source: sourceFile && <code>{sourceFile}</code>,
          }}
        />
      </div>
      <FlowInputs />
      <FlowResults />
    </>
  );
}
