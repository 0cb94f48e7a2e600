// The frame around every screen of a Project: its switcher and its navigation.
import "./shell.css";
import clsx from "clsx";
import { ChevronsUpDown, LayoutGrid, PanelLeft, SearchIcon } from "lucide-react";
import { Fragment, useState } from "react";
import { NavLink, Outlet, useNavigate } from "react-router";
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { useIdentity, useProject } from "../api";
import { SignOutButton } from "../session";
import { IconButton, Menu, MenuItem, MenuLabel, MenuSeparator, mod, useShortcuts } from "../ui";
import { areas } from "./areas";
import logo from "./logo.svg";
import { useProjects } from "./Projects";
import { Search } from "./Search";
import { ThemeMenu } from "./theme";

const useSidebar = create(persist(() => ({ narrow: innerWidth < 1100 }), { name: "pxlab.sidebar" }));

function ProjectSwitcher() {
  const project = useProject();
  const navigate = useNavigate();
  const trigger = (
    <button type="button" className="switcher">
      <img src={logo} alt="Project" width={24} height={24} />
      <span className="grow wide-only">
        <strong className="truncate">{project.projectKey}</strong>
        <span className="truncate muted">{project.workspaceKey}</span>
      </span>
      <ChevronsUpDown className="muted wide-only" />
    </button>
  );
  return (
    <Menu align="start" trigger={trigger}>
      <MenuLabel>Projects</MenuLabel>
      {useProjects().data?.map((each) => (
        <MenuItem key={each.id} checked={each === project} onSelect={() => navigate(each.href("flows"))}>
          {each.id}
        </MenuItem>
      ))}
      <MenuSeparator />
      <MenuItem icon={LayoutGrid} onSelect={() => navigate("/")}>
        All Projects
      </MenuItem>
    </Menu>
  );
}

function SearchButton() {
  const [open, setOpen] = useState(false);
  useShortcuts({ "mod+k": () => setOpen(true) });
  return (
    <>
      <button type="button" className="nav-link" onClick={() => setOpen(true)}>
        <SearchIcon />
        <span className="grow wide-only">Search</span>
        <kbd className="wide-only" aria-hidden>
          {mod("K")}
        </kbd>
      </button>
      {open && <Search onClose={() => setOpen(false)} />}
    </>
  );
}

export function Shell() {
  const project = useProject();
  const { narrow } = useSidebar();
  return (
    <div className={clsx("shell", { narrow })}>
      <a className="skip-link button" href="#main">
        Skip to content
      </a>
      <nav className="sidebar" aria-label="Project">
        <ProjectSwitcher />
        <SearchButton />
        {areas.map((area, index) => (
          <Fragment key={area.path}>
            {area.section !== areas[index - 1]?.section && (
              <div className="nav-section">
                <span className="wide-only">{area.section}</span>
              </div>
            )}
            <NavLink className="nav-link" to={project.href(area.path)} title={narrow ? area.label : undefined}>
              <area.icon />
              <span className="wide-only">{area.label}</span>
            </NavLink>
          </Fragment>
        ))}
        <div className="sidebar-foot">
          <span className="grow truncate muted small wide-only">{useIdentity().data?.name}</span>
          <SignOutButton />
          <ThemeMenu />
          <IconButton
            icon={PanelLeft}
            label={narrow ? "Widen the sidebar" : "Narrow the sidebar"}
            onClick={() => useSidebar.setState({ narrow: !narrow })}
          />
        </div>
      </nav>
      <main id="main" tabIndex={-1}>
        <Outlet key={project.id} />
      </main>
    </div>
  );
}
