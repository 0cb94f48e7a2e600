// What the title block says, and how the document prints.
import { Field, Select } from "../../ui";
import type { Draft } from "../draft/draft";
import { setAbout, useDesk, useDeskStore } from "../draft/store";
import { FiguresField, TextField } from "../items/DeclaredFields";

export function Settings() {
  const store = useDeskStore();
  const { about, readOnly } = useDesk(({ draft, readOnly }) => ({ about: draft.about, readOnly }));
  const change = (change: Partial<Draft["about"]>) => setAbout(store, change);
  const text = (key: "organization" | "project" | "client" | "documentNumber" | "issue", label: string) => (
    <TextField label={label} value={about[key]} onChange={(value) => change({ [key]: value })} />
  );
  return (
    <fieldset className="rp-section stack" disabled={readOnly}>
      <h2>Title block</h2>
      {text("organization", "Organization")}
      {text("project", "Project")}
      {text("client", "Client")}
      <div className="rp-pair">
        {text("documentNumber", "Document number")}
        {text("issue", "Issue")}
      </div>
      <h2>Printing</h2>
      <Field label="Paper">
        <Select
          value={about.paper ?? "a4"}
          onChange={({ target }) => change({ paper: target.value === "letter" ? "letter" : undefined })}
        >
          <option value="a4">A4</option>
          <option value="letter">Letter</option>
        </Select>
      </Field>
      <FiguresField value={about} usual="4, as usual" onChange={change} />
      <Field label="Table of contents">
        <Select
          value={String(about.contents)}
          onChange={({ target }) => change({ contents: { true: true, false: false }[target.value] })}
        >
          <option value="undefined">From three sections on</option>
          <option value="true">Always</option>
          <option value="false">Never</option>
        </Select>
      </Field>
    </fieldset>
  );
}
