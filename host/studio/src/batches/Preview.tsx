// The first cases of a file, as the server read them.
import type { Schemas } from "../api";
import type { FlowDocument } from "../runs";
import { count } from "../ui";
import { Grid, member, widthFor } from "../values";
import { portColumns } from "./columns";

export function Preview({
  preview: { first, total },
  document,
}: {
  preview: Schemas["CasePreview"];
  document: FlowDocument;
}) {
  type Row = (typeof first)[number];
  const given = document.inputs.filter((port) => first.some((row) => member(row.inputs, port.portKey) !== undefined));
  const columns = [
    { header: "Case", width: widthFor(first.map((row) => row.caseKey)), grow: 0, cell: (row: Row) => row.caseKey },
    ...portColumns(given, document.typeDefinitions, first, (row) => row.inputs),
  ];
  return (
    <>
      <p role="status">
        <strong>{count(total, "case")}</strong>
        <span className="muted">
          , in the Flow's units{total > first.length && `. These are the first ${first.length}`}.
        </span>
      </p>
      <Grid label="Cases as they were read" columns={columns} rows={first} visible={6} />
    </>
  );
}
