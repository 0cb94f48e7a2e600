// A place that a Run fills, and a file that a person attached. The server has typeset both.
import clsx from "clsx";
import { Download } from "lucide-react";
import { Link } from "react-router";
import { useProject } from "../../api";
import { Button, toastError } from "../../ui";
import { download, unitText } from "../../values";
import { type Declared, type Definition, parsePointer, pointerOf } from "../draft/items";
import { useDesk } from "../draft/store";
import { fileOf } from "../print/files";
import { PieceView } from "../print/PieceView";
import { piecesByBlock } from "../print/pieces";
import { FiguresField, NameFields, TextField, TypeFields } from "./DeclaredFields";
import { Faults } from "./Faults";
import { reasonOf } from "./Standing";
import type { Item } from "./useItem";

/** The connection and the port that fill a place. */
function useOrigin(pointer: string) {
  return useDesk(({ draft }) => {
    for (const { connectionKey, resultMappings } of Object.values(draft.connections)) {
      const mapping = resultMappings.find(({ target }) => pointerOf(target.kind, target) === pointer);
      if (mapping) return { connectionKey, portKey: mapping.portKey };
    }
  });
}

export function Typeset({ item, blockKey }: { item: Item<Definition>; blockKey: string }) {
  const { pieces, standing, file, isPaper } = useDesk((desk) => ({
    pieces: desk.view && piecesByBlock(desk.view.sheet).get(blockKey),
    standing: desk.view?.standings[item.pointer],
    file: fileOf(desk, item.pointer),
    isPaper: !desk.head,
  }));
  const isConnected = Boolean(useOrigin(item.pointer));
  const awaited = isPaper ? "Filled when the Flow runs" : isConnected ? "Not run yet" : "Not connected to a result";
  const unit = "unit" in item.definition && item.definition.unit;
  if (!pieces || standing?.state === "missing") {
    return (
      <>
        <div className="rp-quantity">
          <div>{item.name}</div>
          <div />
          <div>
            <span className="rp-awaited">{pieces ? awaited : "…"}</span>{" "}
            {unit && <span className="rp-muted">{unitText(unit)}</span>}
          </div>
        </div>
        <Faults faults={item.faults} />
      </>
    );
  }
  return (
    <div className={clsx("rp-result", standing?.state)} title={reasonOf(standing)}>
      {pieces.map((piece, index) => (
        <PieceView key={index} piece={piece} file={file} />
      ))}
      <Faults faults={item.faults} />
    </div>
  );
}

export function TypesetDetails({ item }: { item: Item<Definition> }) {
  const project = useProject();
  const { definition, pointer, change } = item;
  const origin = useOrigin(pointer);
  const { file, standing, computedBy } = useDesk((desk) => ({
    file: fileOf(desk, pointer),
    standing: desk.view?.standings[pointer],
    computedBy: desk.head?.document.inputProjections[origin?.connectionKey ?? ""]?.computedBy,
  }));
  const save = () => download(`${project.url}/artifacts/${file?.src}`, item.name).catch(toastError);
  return (
    <>
      {"type" in definition ? (
        <>
          <NameFields value={definition as Declared} onChange={change} />
          {parsePointer(pointer).kind === "resultSlot" && <TypeFields value={definition} onChange={change} />}
          <FiguresField value={definition} usual="As the Report" onChange={change} />
        </>
      ) : (
        <TextField label="Label" value={definition.label} onChange={(label) => change({ label })} />
      )}
      {origin && (
        <p className="muted small">
          Shows <code>{origin.portKey}</code> of <code>{origin.connectionKey}</code>. {reasonOf(standing)}{" "}
          {computedBy?.kind === "run" && <Link to={project.href("runs", computedBy.runRef)}>Open its Run</Link>}
          {computedBy?.kind === "batch" && (
            <Link to={`${project.href("batches", computedBy.batchKey)}?generation=${computedBy.generation}`}>
              Open its Batch
            </Link>
          )}
        </p>
      )}
      {file && (
        <Button icon={Download} onClick={save}>
          Download
        </Button>
      )}
    </>
  );
}
