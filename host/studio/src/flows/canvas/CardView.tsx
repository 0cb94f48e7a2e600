// A Node, a Subflow, or the Flow's inputs or results, as a card with a row for each port.
import { Handle, type NodeProps, Position } from "@xyflow/react";
import clsx from "clsx";
import { CircleAlert, Plus } from "lucide-react";
import { memo, use } from "react";
import { portHue } from "../../documents";
import { StateBadge } from "../../runs";
import { briefWithUnit, kindName, typeName, unitText } from "../../values";
import { type Card, type CardPort, isStep, isUnresolved, portName } from "../model/cards";
import { NEW_PORT } from "../model/types";
import { useScreen } from "../state/editor";
import type { CardNode } from "../state/elements";
import { RunContext } from "../state/run";
import { lookOf } from "./look";

export function CardIcon({ card }: { card: Card }) {
  const look = lookOf(card);
  return (
    <span className={`card-icon hue-${look.hue}`}>
      <look.icon />
    </span>
  );
}

/** Apart from its card, so that news of a Run renders only this. */
function LiveState({ card }: { card: Card }) {
  const live = use(RunContext).states?.get(card.key);
  return (
    live && (
      <span className="flow-card-state" data-state={live.state}>
        <StateBadge state={live.state} compact />
      </span>
    )
  );
}

export function CardHead({ card }: { card: Card }) {
  const faults = [...card.faults, ...card.inputs.flatMap((port) => port.faults)];
  return (
    <div className="flow-card-head">
      <CardIcon card={card} />
      <div className="grow">
        <strong className="truncate">{card.key}</strong>
        <span className="truncate">{lookOf(card).caption}</span>
      </div>
      {faults.length > 0 ? (
        <CircleAlert className="flow-card-fault" role="img" aria-label="Has problems" />
      ) : (
        isStep(card) && <LiveState card={card} />
      )}
    </div>
  );
}

interface PortRowProps {
  port: CardPort;
  side: "target" | "source";
  isRejected?: boolean;
  isConnectable: boolean;
}

function PortRow({ port, side, isRejected, isConnectable }: PortRowProps) {
  const { declared, binding, literal, faults } = port;
  const value = literal ? literal.value : binding ? undefined : declared?.default;
  const kind = declared && (declared.unit ? unitText(declared.unit) : kindName(declared.type));
  const shown = declared && value !== undefined ? briefWithUnit(value, declared) : kind !== port.key && kind;
  const title = [
    declared && `${portName(port)}: ${typeName(declared)}`,
    declared?.description,
    ...faults.map((fault) => fault.message),
  ];
  return (
    <div
      className={clsx("flow-port", side, `hue-${portHue(declared?.type)}`, {
        wrong: isRejected || faults.length > 0,
        open: side === "target" && !binding,
      })}
      title={title.filter(Boolean).join("\n")}
    >
      <Handle
        id={port.key}
        type={side}
        position={side === "target" ? Position.Left : Position.Right}
        isConnectable={isConnectable && Boolean(declared)}
      />
      <span className="truncate">{portName(port)}</span>
      <span className={clsx("truncate", literal ? "flow-literal" : "flow-type")}>{shown}</span>
    </div>
  );
}

export const CardView = memo(function CardView({ data: { card }, isConnectable }: NodeProps<CardNode>) {
  const rejected = useScreen(({ rejection }) => (rejection?.id === card.id ? rejection.portKey : undefined));
  const side = card.kind === "inputs" ? "source" : "target";
  return (
    <div className={clsx("flow-card", { unresolved: isUnresolved(card), end: !isStep(card) })}>
      <CardHead card={card} />
      <div className="flow-ports">
        {card.inputs.map((port) => (
          <PortRow
            key={port.key}
            port={port}
            side="target"
            isRejected={rejected === port.key}
            isConnectable={isConnectable}
          />
        ))}
        {card.results.map((port) => (
          <PortRow key={port.key} port={port} side="source" isConnectable={isConnectable} />
        ))}
        {!isStep(card) && (
          <div className={clsx("flow-port new open hue-0", side, { off: !isConnectable })}>
            <Handle
              id={NEW_PORT}
              type={side}
              position={side === "target" ? Position.Left : Position.Right}
              isConnectable={isConnectable}
            />
            <span className="row">
              <Plus />
              Connect to add
            </span>
          </div>
        )}
      </div>
    </div>
  );
});
