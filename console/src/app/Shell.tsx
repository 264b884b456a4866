// The frame around every page, and which page an address names.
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
} from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { signOut, url } from "../api/client";
import type { Pending } from "../api/protocol";
import { Avatar, Empty, Problem } from "../components/Page";
import { RoomList } from "../components/RoomList";
import { Studies } from "../evals/Studies";
import { Study } from "../evals/Study";
import { type Loaded, useMe, usePolled, useSettled } from "../hooks/usePolled";
import { Agent, Agents } from "../pages/Agents";
import { Inbox } from "../pages/Inbox";
import { Start } from "../pages/NewGoal";
import { Oversight } from "../pages/oversight/Oversight";
import { Teams } from "../pages/Teams";
import { Room } from "../room/RoomPage";
import { switchTheme } from "./theme";

const PLACES = [
  ["new", "New goal", Plus],
  ["inbox", "Inbox", InboxIcon],
  ["agents", "Agents", Bot],
  ["teams", "Teams", Users],
  ["studies", "Studies", Scale],
  ["oversight", "Oversight", ShieldCheck],
] as const;

export function Shell({ route, why }: { route: string[]; why?: Error }) {
  const me = useMe();
  const main = useRef<HTMLElement>(null);
  const [menuAt, setMenuAt] = useState<string>();
  const [query, setQuery] = useState("");
  const inbox = usePolled<Pending[]>("/inbox", 3);
  const [place, here] = [route[0] || "new", route.join("/")];
  const waiting = inbox.data?.length || null;
  const closeOnLink = ({ target }: Event) =>
    (target as Element).closest("a") && setMenuAt(undefined);
  return (
    <div class={`shell ${menuAt === here ? "menu-open" : ""}`} onClickCapture={closeOnLink}>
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
          aria-expanded={menuAt === here}
          onClick={() => setMenuAt(menuAt === here ? undefined : here)}
        >
          {waiting && <span class="count">{waiting}</span>}
          <Menu />
        </button>
      </header>
      <div class="sidebar">
        <nav aria-label="Pages">
          {PLACES.map(([path, name, Icon]) => (
            <a key={path} class="row" href={`#/${path}`} aria-current={place === path}>
              <Icon /> <span class="grow">{name}</span>
              {path === "inbox" && waiting && <span class="count">{waiting}</span>}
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
        <nav class="list" aria-label="Rooms">
          <RoomList
            filter={url`q=${useSettled(query)}`}
            step={50}
            current={route[1]}
            none={query ? "No room matches." : "No rooms yet. Each goal opens one."}
          />
        </nav>
        <Problem error={why} />
        <footer class="row">
          <Avatar name={me?.name ?? ""} />
          <div class="grow">
            <b class="clip">{me?.name}</b>
            <p class="dim">{me?.role}</p>
          </div>
          <button
            type="button"
            class="icon"
            aria-label="Switch between light and dark"
            onClick={switchTheme}
          >
            <SunMoon />
          </button>
          <button type="button" class="icon" aria-label="Sign out" onClick={signOut}>
            <LogOut />
          </button>
        </footer>
      </div>
      <main ref={main} tabIndex={-1}>
        {page(route, inbox)}
      </main>
    </div>
  );
}

function page([place, name, seq]: string[], inbox: Loaded<Pending[]>) {
  switch (place || "new") {
    case "new":
      return <Start handle={name} />;
    case "inbox":
      return <Inbox inbox={inbox} />;
    case "agents":
      return name ? <Agent key={name} handle={name} /> : <Agents />;
    case "teams":
      return <Teams />;
    case "studies":
      return name ? <Study key={name} id={name} tab={seq} /> : <Studies />;
    case "oversight":
      return <Oversight tab={name} />;
    case "rooms":
      if (name) return <Room key={name} id={name} focus={Number(seq) || undefined} />;
  }
  return (
    <Empty icon={MapPinOff} title="There is no such page">
      <p>
        Check the link, or <a href="#/new">start a goal</a>.
      </p>
    </Empty>
  );
}
