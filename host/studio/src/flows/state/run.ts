// The Run whose state the canvas shows.
import { createContext } from "react";
import type { Schemas } from "../../api";
import type { nodeStates } from "../../runs";

export const RunContext = createContext<{ run?: Schemas["Run"]; states?: ReturnType<typeof nodeStates> }>({});
