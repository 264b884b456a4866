// Draws the sidebar, and beside it the page that the address names.
import {
  Bot,
  Inbox as InboxIcon,
  LogOut,
  MapPinOff,
  Menu,
  Plus,
  Scale,
  ShieldCheck,
  SunMoon,
  Users,
  Workflow,
} from "lucide-preact";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { url } from "../api/client";
import type { Pending, SpotCheck } from "../api/protocol";
import { signOut } from "../api/session";
import { Builder } from "../builder/Builder";
import { Avatar } from "../components/Avatar";
import { STATUS_TONES } from "../components/Badge";
import { EmptyState, ErrorMessage } from "../components/Page";
import { RoomList } from "../components/RoomList";
import { Studies } from "../evals/Studies";
import { Study } from "../evals/Study";
import { useDebounced } from "../hooks/useDebounced";
import { usePolled } from "../hooks/usePolled";
import { useUser } from "../hooks/useUser";
import { AgentPage, Agents } from "../pages/Agents";
import { Inbox } from "../pages/Inbox";
import { NewGoal } from "../pages/NewGoal";
import { Oversight } from "../pages/oversight/Oversight";
import { Teams } from "../pages/Teams";
import { Comparison } from "../room/Comparison";
import { RoomPage } from "../room/RoomPage";
import { toggleTheme } from "./theme";

const PAGES = [
  ["new", "New goal", Plus],
  ["inbox", "Inbox", InboxIcon],
  ["agents", "Agents", Bot],
  ["teams", "Teams", Users],
  ["builder", "Builder", Workflow],
  ["studies", "Studies", Scale],
  ["oversight", "Oversight", ShieldCheck],
] as const;

export function Shell({ route, linkError }: { route: string[]; linkError?: Error }) {
  const user = useUser();
  const main = useRef<HTMLElement>(null);
  const [menuOpenAt, setMenuOpenAt] = useState<string>();
  const [query, setQuery] = useState("");
  const [status, setStatus] = useState("");
  const inbox = usePolled<Pending[]>("/inbox", 3);
  const spotChecks = usePolled<SpotCheck[]>("/spot-checks", 10).data ?? [];
  const currentPage = route[0] || "new";
  const address = route.join("/");
  // The menu closes when the address changes.
  const isMenuOpen = menuOpenAt === address;
  const inboxCount = (inbox.data?.length ?? 0) + spotChecks.length || null;
  const closeOnLink = ({ target }: Event) => {
    if ((target as Element).closest("a")) setMenuOpenAt(undefined);
  };
  return (
    <div class={`shell ${isMenuOpen ? "menu-open" : ""}`} onClickCapture={closeOnLink}>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header class="brand row">
        <img src="icon.svg" alt="" width={26} height={26} />
        <b class="grow">Moothall</b>
        <button
          type="button"
          class="menu"
          aria-label="Menu"
          aria-expanded={isMenuOpen}
          onClick={() => setMenuOpenAt(isMenuOpen ? undefined : address)}
        >
          {inboxCount && <span class="count">{inboxCount}</span>}
          <Menu />
        </button>
      </header>
      <div class="sidebar">
        <nav aria-label="Pages">
          {PAGES.map(([path, name, Icon]) => (
            <a key={path} class="row" href={`#/${path}`} aria-current={currentPage === path}>
              <Icon /> <span class="grow">{name}</span>
              {path === "inbox" && inboxCount && <span class="count">{inboxCount}</span>}
            </a>
          ))}
        </nav>
        <input
          type="search"
          aria-label="Search rooms"
          placeholder="Search rooms"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
        <select
          aria-label="Status of rooms"
          value={status}
          onChange={(event) => setStatus(event.currentTarget.value)}
        >
          <option value="">Any status</option>
          {Object.keys(STATUS_TONES).map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
        <nav class="list" aria-label="Rooms">
          <RoomList
            filter={url`q=${useDebounced(query)}` + (status && url`&status=${status}`)}
            initialLimit={50}
            currentRoom={route[1]}
            emptyText={query || status ? "No room matches." : "No rooms yet. Each goal opens one."}
          />
        </nav>
        <ErrorMessage error={linkError} />
        <footer class="row">
          <Avatar name={user?.name ?? ""} />
          <div class="grow">
            <b class="clip">{user?.name}</b>
            <p class="dim">{user?.role}</p>
          </div>
          <button
            type="button"
            class="icon"
            aria-label="Switch between light and dark"
            onClick={toggleTheme}
          >
            <SunMoon />
          </button>
          <button type="button" class="icon" aria-label="Sign out" onClick={signOut}>
            <LogOut />
          </button>
        </footer>
      </div>
      <main ref={main} tabIndex={-1}>
        {renderPage(route, <Inbox inbox={inbox} spotChecks={spotChecks} />)}
      </main>
    </div>
  );
}

function renderPage([page, name, detail]: string[], inbox: VNode) {
  switch (page || "new") {
    case "new":
      return <NewGoal team={name} />;
    case "inbox":
      return inbox;
    case "agents":
      return name ? <AgentPage key={name} handle={name} /> : <Agents />;
    case "teams":
      return <Teams />;
    case "builder":
      return <Builder team={name} />;
    case "compare":
      if (name && detail) return <Comparison key={`${name} ${detail}`} rooms={[name, detail]} />;
      break;
    case "studies":
      return name ? <Study key={name} id={name} tab={detail} /> : <Studies />;
    case "oversight":
      return <Oversight tab={name} />;
    case "rooms":
      if (name) return <RoomPage key={name} id={name} focusSeq={Number(detail) || undefined} />;
  }
  return (
    <EmptyState icon={MapPinOff} title="There is no such page">
      <p>
        Check the link, or <a href="#/new">start a goal</a>.
      </p>
    </EmptyState>
  );
}
