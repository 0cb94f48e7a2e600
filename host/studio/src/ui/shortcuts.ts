// Keyboard shortcuts of a screen.
import { useEffect, useEffectEvent } from "react";

const isApple = /Mac|iPhone|iPad/.test(navigator.platform);

/** How `mod+K` is written on this keyboard. */
export const mod = (keys: string) => (isApple ? `⌘${keys}` : `Ctrl+${keys}`);

const TYPING = "input, textarea, select, [contenteditable=true]";
const WHILE_TYPING = ["mod+s", "mod+k"];

/** Keys are such as `a`, `delete` and `mod+shift+z`. They rest while a dialog or a menu is open. */
export function useShortcuts(shortcuts: Record<string, (() => unknown) | false | undefined>) {
  const pressed = useEffectEvent((event: KeyboardEvent) => {
    const held = event.ctrlKey || event.metaKey ? `mod+${event.shiftKey ? "shift+" : ""}` : "";
    // A browser that fills in a form sends key events without a key.
    const keys = held + event.key?.toLowerCase();
    const act = shortcuts[keys];
    const target = event.target as Element;
    if (!act || event.altKey || event.defaultPrevented || document.querySelector("[role=dialog], [role=menu]")) return;
    if (target.closest(TYPING) && !WHILE_TYPING.includes(keys)) return;
    event.preventDefault();
    act();
  });
  useEffect(() => {
    addEventListener("keydown", pressed);
    return () => removeEventListener("keydown", pressed);
  }, []);
}
