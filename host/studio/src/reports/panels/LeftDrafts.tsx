// Offers the unsaved changes of tabs that were closed, or that crashed.
import { useQuery } from "@tanstack/react-query";
import { Button, Notice, Time } from "../../ui";
import { bringBack } from "../draft/keeping";
import { useDesk, useDeskStore } from "../draft/store";
import { drop, type Left, leftOf } from "../draft/unsaved";

const LOOK_EVERY_MS = 3000;

export function LeftDrafts() {
  const store = useDeskStore();
  const id = useDesk((desk) => (desk.readOnly ? undefined : desk.keptAs));
  const { data, refetch } = useQuery({
    queryKey: ["left", id],
    queryFn: () => (id ? leftOf(id) : []),
    refetchInterval: LOOK_EVERY_MS,
    gcTime: 0,
  });
  const settle = (left: Left, isWanted: boolean) => {
    if (isWanted) bringBack(store, left);
    drop(left.name);
    void refetch();
  };
  return data?.map((left) => (
    <Notice
      key={left.name}
      tone="accent"
      actions={
        <>
          <Button small onClick={() => settle(left, true)}>
            Restore them
          </Button>
          <Button small onClick={() => settle(left, false)}>
            Discard them
          </Button>
        </>
      }
    >
      Another tab left unsaved changes, <Time micros={left.atMicros} />.
    </Notice>
  ));
}
