// Draws one piece of a typeset Report, as the PDF has it.
import clsx from "clsx";
import { createElement } from "react";
import { useProject } from "../../api";
import { FilePreview } from "../../values";
import type { ReportFile } from "./files";
import type { Piece } from "./pieces";
import { MathMl, Rich } from "./Typeset";

/** The server sends no more of a table. */
const MOST_ROWS = 200;

function Grid({ table }: { table: Extract<Piece, { kind: "table" }> }) {
  const { columns, cells } = table;
  const rows = Array.from({ length: cells.length / columns.length }, (_, row) => row * columns.length);
  return (
    <div className="rp-scroll" tabIndex={table.is_dense ? 0 : undefined}>
      <table className={clsx("rp-grid", { stale: table.is_stale, dense: table.is_dense })}>
        <caption>
          <Rich text={table.caption} />
        </caption>
        {columns.some((column) => column.header.length > 0) && (
          <thead>
            <tr>
              {columns.map((column, index) => (
                <th key={index} className={clsx({ numeric: column.is_numeric })}>
                  <Rich text={column.header} />
                </th>
              ))}
            </tr>
          </thead>
        )}
        <tbody>
          {rows.map((start) => (
            <tr key={start}>
              {columns.map((column, index) => (
                <td key={index} className={clsx({ numeric: column.is_numeric })}>
                  <Rich text={cells[start + index] ?? ""} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length === MOST_ROWS && (
        <p className="rp-note">Only the first {MOST_ROWS} rows are shown here. The PDF has all.</p>
      )}
    </div>
  );
}

function FileImage({ file }: { file: ReportFile }) {
  // Its caption says what it is.
  return <FilePreview url={`${useProject().url}/artifacts/${file.src}`} imageType={file.mediaType} name="" />;
}

/** `file` is that of its block, for a figure. */
export function PieceView({ piece, file }: { piece: Piece; file?: ReportFile }) {
  switch (piece.kind) {
    case "heading":
      return createElement(
        `h${piece.level}`,
        null,
        <span className="rp-number">{piece.number}</span>,
        <Rich text={piece.text} />,
      );
    case "paragraph":
    case "caption":
      return (
        <p>
          <Rich text={piece.text} />
        </p>
      );
    case "list":
      return createElement(
        piece.is_ordered ? "ol" : "ul",
        null,
        piece.items.map((item, index) => (
          <li key={index}>
            <Rich text={item} />
          </li>
        )),
      );
    case "equation":
      return (
        <div className="rp-equation">
          <MathMl math={piece.math} large />
          <span>{piece.number}</span>
        </div>
      );
    case "quantities":
      return piece.rows.map((row, index) => (
        <div key={index} className="rp-quantity">
          {[row.label, row.symbol, row.value].map((text, at) => (
            <div key={at}>
              <Rich text={text} />
            </div>
          ))}
        </div>
      ));
    case "step":
      return (
        <div className={clsx("rp-step", { stale: piece.is_stale })}>
          {piece.description && <p className="rp-note">{piece.description}</p>}
          <MathMl math={piece.symbol} large />
          {piece.sides.map((side, index) => (
            <MathMl key={index} math={{ kind: "row", of: [{ kind: "operator", of: "=" }, side] }} large />
          ))}
        </div>
      );
    case "table":
      return <Grid table={piece} />;
    case "figure":
      return (
        <figure className="rp-figure">
          {file && <FileImage key={file.src} file={file} />}
          <figcaption>
            <Rich text={piece.caption} />
          </figcaption>
        </figure>
      );
    case "break":
      return <div className="rp-break">Page break</div>;
  }
}
