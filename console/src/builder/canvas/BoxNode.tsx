// Draws a member, a step or the gate on the canvas, with what its checks have caught.
import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { BadgeCheck, CircleAlert, ShieldCheck } from "lucide-preact";
import { Avatar } from "../../components/Avatar";
import { Badge } from "../../components/Badge";
import type { Box } from "./graph";

export type BoxNodeType = Node<{
  box: Box;
  isActive: boolean;
  mistake?: string;
  /** How many drafts each check has rejected in the trial. */
  caught: Record<string, number>;
}>;

export function BoxNode({ data, isConnectable }: NodeProps<BoxNodeType>) {
  const { box, isActive, mistake, caught } = data;
  const handle = (id: string, type: "source" | "target", position: Position, title: string) => (
    <Handle id={id} type={type} position={position} title={title} isConnectable={isConnectable} />
  );
  return (
    <div
      class={`box ${box.kind} ${isActive ? "active" : ""} ${mistake ? "mistaken" : ""}`}
      title={mistake}
    >
      <div class="row">
        {box.kind === "member" && <Avatar name={box.name} />}
        {box.kind === "gate" && <BadgeCheck size={20} />}
        <div class="grow">
          <b class="clip">{box.name}</b>
          <small class="dim clip">{box.caption}</small>
        </div>
        {box.isFirst && <Badge>start</Badge>}
        {mistake && <CircleAlert class="mistake" />}
      </div>
      {box.checks.map((name) => (
        <p key={name} class="row check">
          <ShieldCheck /> <span class="grow clip">{name}</span>
          {Object.hasOwn(caught, name) && <Badge tone="bad">caught {caught[name]}</Badge>}
        </p>
      ))}
      {box.kind === "member" && handle("agent", "source", Position.Right, "Drag to a step")}
      {box.kind !== "member" && handle("in", "target", Position.Top, "")}
      {box.kind === "step" && (
        <>
          {handle("agent", "target", Position.Left, "Its member")}
          {handle("on_pass", "source", Position.Bottom, "Drag to where a pass leads")}
          {handle("on_reject", "source", Position.Right, "Drag to where a rejection leads")}
        </>
      )}
    </div>
  );
}
