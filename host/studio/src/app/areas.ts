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

export const areas: Area[] = [
  { path: "flows", label: "Flows", section: "Build", icon: Workflow, load: () => import("../flows") },
  { path: "functions", label: "Functions", section: "Build", icon: SquareFunction, load: () => import("../functions") },
  { path: "reports", label: "Reports", section: "Build", icon: FileText, load: () => import("../reports") },
  { path: "runs", label: "Runs", section: "Run", icon: Play, load: () => import("../runs/screen") },
  { path: "batches", label: "Batches", section: "Run", icon: Layers, load: () => import("../batches/screen") },
  { path: "apps", label: "Apps", section: "Run", icon: AppWindow, load: () => import("../apps") },
  { path: "packages", label: "Packages", section: "Manage", icon: Package, load: () => import("../admin/packages") },
  { path: "admin", label: "Administration", section: "Manage", icon: Settings, load: () => import("../admin") },
];
