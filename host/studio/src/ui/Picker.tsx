// A dialog for choosing one of many things by typing part of its name.
import { Command } from "cmdk";
import { type LucideIcon, Search } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useState } from "react";
import { ErrorNotice } from "./Diagnostics";
import { Modal } from "./Dialog";

export interface Choice {
  /** Unique within its group. */
  key: string;
  group: string;
  label: string;
  description?: string;
  icon: LucideIcon;
  aside?: ReactNode;
  choose(): void;
}

const SHOWN_OF_A_GROUP = 40;

export function matches(query: string, ...texts: (string | undefined)[]) {
  const text = texts.join(" ").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

function grouped(choices: Choice[], query: string) {
  const byName = choices.filter((choice) => matches(query, choice.label, choice.key));
  const byDescription = choices.filter((choice) => matches(query, choice.label, choice.key, choice.description));
  const groups = new Map<string, Choice[]>();
  for (const choice of new Set([...byName, ...byDescription])) {
    const group = groups.get(choice.group) ?? [];
    groups.set(choice.group, group);
    group.push(choice);
  }
  return [...groups];
}

interface PickerProps {
  title: string;
  choices: Choice[];
  /** Nothing is listed until all is there, so that Enter cannot choose from half a list. */
  busy?: boolean;
  error?: unknown;
  onClose(): void;
}

export function Picker({ title, choices, busy, error, onClose }: PickerProps) {
  const [query, setQuery] = useState("");
  const groups = busy ? [] : grouped(choices, query);
  return (
    <Modal className="picker" onClose={onClose}>
      <Radix.Title className="sr-only">{title}</Radix.Title>
      <Command label={title} shouldFilter={false} loop>
        <div className="picker-search row">
          <Search />
          <Command.Input placeholder={`${title}…`} value={query} onValueChange={setQuery} />
          <kbd>Esc</kbd>
        </div>
        <ErrorNotice error={error} />
        {groups.length === 0 && (
          <p className="picker-note" role="status">
            {busy ? "Loading…" : "Nothing matches."}
          </p>
        )}
        <Command.List label={title} hidden={groups.length === 0}>
          {groups.map(([name, group]) => (
            <Command.Group
              key={name}
              heading={
                group.length > SHOWN_OF_A_GROUP
                  ? `${name} (${SHOWN_OF_A_GROUP} of ${group.length}; type to narrow)`
                  : name
              }
            >
              {group.slice(0, SHOWN_OF_A_GROUP).map((choice) => (
                <Command.Item
                  key={choice.key}
                  value={`${name}/${choice.key}`}
                  className="menu-item"
                  onSelect={() => {
                    onClose();
                    choice.choose();
                  }}
                >
                  <choice.icon />
                  <span className="truncate">{choice.label}</span>
                  <span className="grow truncate muted small">{choice.description}</span>
                  {choice.aside}
                </Command.Item>
              ))}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
    </Modal>
  );
}
