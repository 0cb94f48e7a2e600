// A whole Report as it will print: its title block, its body and its provenance.
import "./preview.css";
import type { Schemas } from "../../api";
import { shownBy } from "../draft/items";
import type { Desk } from "../draft/store";
import { fileOf } from "./files";
import { PieceView } from "./PieceView";
import { Rich } from "./Typeset";

type Sheet = Schemas["Sheet"];

function Cells({ cells }: { cells: Sheet["facts"] }) {
  return (
    <dl>
      {cells.map(([name = "", text = ""], index) => (
        <div key={index}>
          <dt>
            <Rich text={name} />
          </dt>
          <dd>
            <Rich text={text} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Preview({ sheet, of }: { sheet: Sheet; of: Pick<Desk, "draft" | "head"> }) {
  const figureOf = (key?: string | null) => {
    const block = of.draft.blocks[key ?? ""];
    return block && fileOf(of, shownBy(block)[0] ?? "");
  };
  const sections = sheet.pieces.filter((piece) => piece.kind === "heading").filter((piece) => piece.level <= 2);
  return (
    <article className="rp-paper rp-text rp-print" aria-label="Preview">
      {sheet.alert && <p className="rp-alert">{sheet.alert}</p>}
      <div className="rp-title-block">
        <div>
          <p className="rp-organization">{sheet.organization}</p>
          <p className="rp-title">{sheet.title}</p>
          <p>{sheet.description}</p>
        </div>
        <Cells cells={sheet.facts} />
        <Cells cells={sheet.sign_offs} />
      </div>
      {sheet.has_contents && (
        <ol className="rp-contents" aria-label="Contents">
          {sections.map((section, index) => (
            <li key={index} data-level={section.level}>
              <span className="rp-number">{section.number}</span>
              <Rich text={section.text} />
            </li>
          ))}
        </ol>
      )}
      {sheet.pieces.map((piece, index) => (
        <PieceView key={index} piece={piece} file={piece.kind === "figure" ? figureOf(piece.key) : undefined} />
      ))}
      <p className="rp-note">{sheet.footer}</p>
    </article>
  );
}
