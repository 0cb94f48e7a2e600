// Light, dark, or whichever the system uses.
import { Monitor, Moon, Sun } from "lucide-react";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { IconButton, Menu, MenuItem } from "../ui";

const themes = {
  system: { label: "System", icon: Monitor },
  light: { label: "Light", icon: Sun },
  dark: { label: "Dark", icon: Moon },
};
type Theme = keyof typeof themes;

const useTheme = create(persist(() => ({ theme: "system" as Theme }), { name: "pxlab.theme" }));

function show({ theme }: { theme: Theme }) {
  document.documentElement.dataset.theme = theme;
}
show(useTheme.getState());
useTheme.subscribe(show);

export function ThemeMenu() {
  const { theme } = useTheme();
  return (
    <Menu align="start" trigger={<IconButton icon={themes[theme].icon} label="Theme" />}>
      {Object.entries(themes).map(([key, { label, icon }]) => (
        <MenuItem
          key={key}
          icon={icon}
          checked={key === theme}
          onSelect={() => useTheme.setState({ theme: key as Theme })}
        >
          {label}
        </MenuItem>
      ))}
    </Menu>
  );
}
