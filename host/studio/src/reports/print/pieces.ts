// Finds what the server typeset for one block.
import type { Schemas } from "../../api";

export type Piece = Schemas["SheetPiece"];
type Sheet = Schemas["Sheet"];

const indexed = new WeakMap<Sheet, Map<string, Piece[]>>();

/** A piece names the block that begins with it. Quantities of many blocks share one, so those are parted. */
export function piecesByBlock(sheet: Sheet): Map<string, Piece[]> {
  const known = indexed.get(sheet);
  if (known) return known;
  const blocks = new Map<string, Piece[]>();
  const parted = sheet.pieces.flatMap<Piece>((piece) =>
    piece.kind === "quantities" ? piece.rows.map((row) => ({ kind: piece.kind, key: row.key, rows: [row] })) : piece,
  );
  let current: Piece[] = [];
  for (const piece of parted) {
    // The only heading that is no block is the appendix.
    if (piece.key || piece.kind === "heading") {
      current = [];
      blocks.set(piece.key ?? "", current);
    }
    current.push(piece);
  }
  indexed.set(sheet, blocks);
  return blocks;
}
