// The Project's Flows.
import { Copy, Workflow } from "lucide-react";
import { useEffect, useState } from "react";
import { useNavigate } from "react-router";
import { useProject } from "../api";
import { CopyDialog, ListPage, NewDialog } from "../documents";
import { MenuItem } from "../ui";
import { createFlow } from "./state/server";

export function FlowList() {
  const project = useProject();
  const navigate = useNavigate();
  const [isCreating, setCreating] = useState(false);
  const [copied, setCopied] = useState<string>();
  // Whoever reads this list is about to open a Flow. If it fails now, it is reported then.
  useEffect(() => void import("./FlowEditor").catch(() => {}), []);
  const create = async (key: string, label: string) => {
    await createFlow(project, key, label);
    navigate(project.href("flows", key));
  };
  return (
    <>
      <ListPage
        kind="flow"
        noun="Flow"
        icon={Workflow}
        onNew={() => setCreating(true)}
        purpose="A Flow wires typed calculations together, with their units checked. Draw one here, or save one from Python."
        menu={({ key }) => (
          <MenuItem icon={Copy} onSelect={() => setCopied(key)}>
            Copy…
          </MenuItem>
        )}
      />
      {isCreating && <NewDialog noun="Flow" onCreate={create} onClose={() => setCreating(false)} />}
      {copied && <CopyDialog kind="flow" documentKey={copied} onClose={() => setCopied(undefined)} />}
    </>
  );
}
