"""What a model can do besides writing."""

from moothall.tools import room
from moothall.tools.tool import Tool

TOOLS: dict[str, tuple[Tool, ...]] = {
    "state": (Tool(room.get_state), Tool(room.set_state), Tool(room.compare_and_set)),
    "ask": (Tool(room.ask_the_asker),),
}
