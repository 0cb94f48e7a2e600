// All that keeps the draft from being saved, each with a way to its place.
import { CircleAlert } from "lucide-react";
import { Button, count, Diagnostics, Popover } from "../../ui";
import { useDesk } from "../draft/store";
import { reveal } from "./PortRow";

export function Problems() {
  const { faults, items } = useDesk(({ view, draft }) => ({ faults: view?.diagnostics, items: draft.items }));
  if (!faults?.length) return null;
  const find = ({ path }: { path: string }) => {
    const pointer = path.split("/", 3).join("/");
    return (
      pointer in items && (
        <Button small onClick={() => reveal(pointer)}>
          Show
        </Button>
      )
    );
  };
  const trigger = (
    <Button small variant="ghost" className="rp-problems" icon={CircleAlert}>
      {count(faults.length, "problem")}
    </Button>
  );
  return (
    <Popover label="Problems" align="end" trigger={trigger}>
      <div className="rp-problem-list" tabIndex={0}>
        <Diagnostics diagnostics={faults} action={find} />
      </div>
    </Popover>
  );
}
