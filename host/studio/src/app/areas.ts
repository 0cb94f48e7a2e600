// The areas of a Project, in the order of the navigation. Each is a chunk of its own.
import {
  AppWindow,
  FileText,
  Layers,
  type LucideIcon,
  Package,
  Play,
  Settings,
  SquareFunction,
  Workflow,
} from "lucide-react";
import type { ComponentType } from "react";

export interface Area {
  path: string;
  label: string;
  section: string;
  icon: LucideIcon;
  /** Its screen, for `path` and for `path/:key`. */
  load(): Promise<{ default: ComponentType }>;
}

const screens = import.meta.glob<{ default: ComponentType }>([
  "../*/index.tsx",
  "../*/screen.tsx",
  "../admin/packages.tsx",
]);
const screen = (file: string) => () =>
  (screens[file.replace("index", "screen")] ?? screens[file])?.() ?? Promise.reject(new Error(`${file} is missing`));

export const areas: Area[] = [
  { path: "flows", label: "Flows", section: "Build", icon: Workflow, load: screen("../flows/index.tsx") },
  {
    path: "functions",
    label: "Functions",
    section: "Build",
    icon: SquareFunction,
    load: screen("../functions/index.tsx"),
  },
  { path: "reports", label: "Reports", section: "Build", icon: FileText, load: screen("../reports/index.tsx") },
  { path: "runs", label: "Runs", section: "Run", icon: Play, load: screen("../runs/index.tsx") },
  { path: "batches", label: "Batches", section: "Run", icon: Layers, load: screen("../batches/index.tsx") },
  { path: "apps", label: "Apps", section: "Run", icon: AppWindow, load: screen("../apps/index.tsx") },
  { path: "packages", label: "Packages", section: "Manage", icon: Package, load: screen("../admin/packages.tsx") },
  { path: "admin", label: "Administration", section: "Manage", icon: Settings, load: screen("../admin/index.tsx") },
];
