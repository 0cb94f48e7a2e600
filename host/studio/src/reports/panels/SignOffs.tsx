// Who has prepared and checked the Report, whether that still holds, and signing it.
import { useState } from "react";
import { type Schemas, useProject } from "../../api";
import { Badge, Button, Field, FormDialog, Input, toastError } from "../../ui";
import { save, viewOf } from "../draft/server";
import { useDesk, useDeskStore } from "../draft/store";

type Role = Schemas["SigningRole"];
const ROLES: Record<Role, string> = { prepared: "Prepared", checked: "Checked" };

function SignDialog({ as, onClose }: { as: Role; onClose(): void }) {
  const [project, store] = [useProject(), useDeskStore()];
  const [name, setName] = useState("");
  // What was on the screen when the dialog opened is what is signed. The server refuses it if that has changed.
  const [seen] = useState(store.getState());
  const sign = async () => {
    const { contentDigest } = await viewOf(project, seen);
    const date = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
    return save(project, store, [{ kind: "SetReportMetadata", signOff: { role: as, name, date, contentDigest } }]);
  };
  return (
    <FormDialog
      title={`Sign as ${as}`}
      description="The sign-off is void after any change to the words, the numbers or the Flows."
      action="Sign"
      onSubmit={sign}
      onClose={onClose}
    >
      <Field label="Your name">
        <Input required maxLength={200} value={name} onChange={(event) => setName(event.target.value)} />
      </Field>
    </FormDialog>
  );
}

export function SignOffs() {
  const [project, store] = [useProject(), useDeskStore()];
  const { head, view, readOnly } = useDesk(({ head, view, viewError, readOnly }) => ({
    head,
    view: viewError ? undefined : view,
    readOnly,
  }));
  const [signing, setSigning] = useState<Role>();
  const withdraw = (role: Role) =>
    save(project, store, [{ kind: "SetReportMetadata", withdrawSignOff: role }]).catch(toastError);
  return (
    <div className="rp-section stack">
      <h2>Sign-off</h2>
      {(Object.keys(ROLES) as Role[]).map((role) => {
        const signed = head?.document.metadata.signOffs?.find((it) => it.role === role);
        const holds = signed?.contentDigest === view?.contentDigest;
        return (
          <section key={role} className="rp-sign-off row" aria-label={ROLES[role]}>
            <div className="grow">
              <p className="row">
                <strong>{ROLES[role]}</strong>
                {signed && view && <Badge tone={holds ? "success" : "warning"}>{holds ? "Signed" : "Void"}</Badge>}
              </p>
              <p className="muted small">{signed ? `${signed.name}, ${signed.date}` : "Not signed"}</p>
            </div>
            {signed && !readOnly && (
              <Button small variant="ghost" onClick={() => withdraw(role)}>
                Withdraw
              </Button>
            )}
            {!holds && !readOnly && (
              <Button small disabled={!view} onClick={() => setSigning(role)}>
                Sign
              </Button>
            )}
          </section>
        );
      })}
      {signing && <SignDialog as={signing} onClose={() => setSigning(undefined)} />}
    </div>
  );
}
