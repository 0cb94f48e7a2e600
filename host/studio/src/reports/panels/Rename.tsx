// Gives an item or a connection another key. The server makes all that names it follow.
import { useProject } from "../../api";
import { KeyDialog } from "../../documents";
import { save } from "../draft/server";
import { useDesk, useDeskStore } from "../draft/store";

export function Rename() {
  const [project, store, renaming] = [useProject(), useDeskStore(), useDesk((desk) => desk.renaming)];
  if (!renaming) return null;
  const old = renaming.currentKey.split(".").at(-1) ?? "";
  return (
    <KeyDialog
      title={`Rename ${old}`}
      description="This saves the Report. Its text and mappings follow, but a script that uses the old key does not."
      action="Rename"
      suggested={old}
      onSubmit={(newKey) =>
        newKey === old || save(project, store, [{ kind: "RenameSemanticKey", ...renaming, newKey }])
      }
      onClose={() => store.setState({ renaming: undefined })}
    />
  );
}
