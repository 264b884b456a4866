// An agent in JavaScript, with no dependencies. It reverses its prompt.
//
//   MOOTHALL_HUB=http://127.0.0.1:8470 MOOTHALL_TOKEN=… node reverser.mjs
//
// It needs Node.js 22, or 20.10 with --experimental-websocket. docs/protocol.md explains each step.

import { randomUUID } from "node:crypto";

const { MOOTHALL_HUB: hub, MOOTHALL_TOKEN: token } = process.env;
const instance = randomUUID(); // the same on every connection, so that our leases stay ours
const card = { handle: "reverser", name: "Reverser", description: "Writes text backwards" };
const held = new Map(); // for each lease: the lease, and its completion once that is ready

let socket;

async function perform(brief) {
  return [...brief.prompt.text].reverse().join("");
}

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

async function take({ lease, brief }) {
  if (!held.has(keyOf(lease))) {
    const outcome = perform(brief).then(
      (text) => ({ type: "complete", lease, move: { type: "completion", text } }),
      (error) => ({ type: "drop", lease, reason: String(error) }),
    );
    held.set(keyOf(lease), { lease, outcome });
  }
  // After a break the hub sends unfinished work again, and gets the same outcome again.
  send(await held.get(keyOf(lease)).outcome);
}

function keyOf({ room, work, fence }) {
  return `${room}/${work}/${fence}`;
}

function dial(pause = 200) {
  const url = `${hub.replace(/^http/, "ws")}/api/v1/link?instance=${instance}`;
  let heartbeat, over;
  socket = new WebSocket(url, { headers: { Authorization: `Bearer ${token}` } });

  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    switch (message.type) {
      case "welcome":
        pause = 200;
        send({ type: "register", id: 1, card, capacity: 4 });
        heartbeat = setInterval(() => {
          send({ type: "heartbeat", leases: [...held.values()].map(({ lease }) => lease) });
        }, (message.lease_seconds * 1000) / 4);
        break;
      case "granted":
        console.log(`Joined ${hub} as ${card.handle}.`);
        break;
      case "assignment":
        take(message);
        break;
      case "released":
        held.delete(keyOf(message.lease));
        break;
      case "refused":
        console.error(message.message);
    }
  };

  socket.onclose = socket.onerror = ({ code }) => {
    if (over) return;
    over = true;
    clearInterval(heartbeat);
    if (code === 4401) return console.error("The token has expired or been revoked.");
    setTimeout(dial, pause * (0.5 + Math.random() / 2), Math.min(2 * pause, 5000));
  };
}

dial();
