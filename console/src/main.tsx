// The entry point of the hub's console.
import { render } from "preact";
import { hubSource } from "./api/hubSource";
import { RoomSourceContext } from "./api/roomSource";
import { Console } from "./app/Console";
import { applyTheme } from "./app/theme";
import "./styles/index.css";
import "./styles/builder.css";

applyTheme();
render(
  <RoomSourceContext.Provider value={hubSource}>
    <Console />
  </RoomSourceContext.Provider>,
  document.body.appendChild(document.createElement("div")),
);
