// The details of a Node or a Subflow.
import { LogOut } from "lucide-react";
import { use } from "react";
import { PortLine } from "../../documents";
import { TaskDetails } from "../../runs";
import { Diagnostics, IconButton, Notice, Section } from "../../ui";
import { ValueView } from "../../values";
import type { Card } from "../model/cards";
import { exposeAsResult } from "../model/commands";
import { useDocument, useEditor, useReadOnly } from "../state/editor";
import { RunContext } from "../state/run";
import { CardHeading } from "./CardHeading";
import { Settings } from "./Settings";
import { StepInput } from "./StepInput";
import { Target } from "./Target";

function InThisRun({ card }: { card: Card }) {
  const { run, states } = use(RunContext);
  const live = states?.get(card.key);
  if (!run || !live?.tasks.length) return null;
  return (
    <Section title="In this Run">
      {live.tasks.map((task) => (
        <TaskDetails
          key={`${task.nodeKey}/${task.attempt}`}
          task={task}
          diagnostics={run.diagnostics}
          progress={live.progress}
        />
      ))}
    </Section>
  );
}

export function StepDetails({ card }: { card: Card }) {
  const { attempt } = useEditor();
  const document = useDocument();
  const readOnly = useReadOnly();
  const { offer } = card;
  return (
    <>
      <div className="side-section stack">
        <CardHeading card={card} />
        {offer?.description && offer.description !== offer.label && <p className="muted">{offer.description}</p>}
        {!offer && (
          <Notice tone="warning">
            What this runs is not available here, so it is read-only. Its connections and settings are kept.
          </Notice>
        )}
        <Diagnostics diagnostics={card.faults} />
        <Target card={card} />
      </div>
      <InThisRun card={card} />
      {card.inputs.length > 0 && (
        <Section title="Inputs">
          {card.inputs.map((port) => (
            <StepInput key={port.key} card={card} port={port} />
          ))}
        </Section>
      )}
      <Settings card={card} />
      {offer && (
        <Section title="Results">
          {card.results.map(
            (port) =>
              port.declared && (
                <PortLine key={port.key} slot={port.declared}>
                  {offer.constant !== undefined && (
                    <ValueView inline slot={port.declared} value={offer.constant} definitions={offer.typeDefinitions} />
                  )}
                  {!readOnly && (
                    <IconButton
                      small
                      icon={LogOut}
                      label={`Make ${card.key}.${port.key} a result of the Flow`}
                      onClick={() => attempt([exposeAsResult(document, card, port)])}
                    />
                  )}
                </PortLine>
              ),
          )}
        </Section>
      )}
    </>
  );
}
