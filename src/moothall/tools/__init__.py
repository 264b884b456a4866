"""What a model can do besides writing. Any typed function is a tool too."""

from moothall.tools.calculator import Calculator
from moothall.tools.files import Files
from moothall.tools.function import Function
from moothall.tools.python import Python
from moothall.tools.room import Ask, State
from moothall.tools.sql import Sql
from moothall.tools.tool import Tool
from moothall.tools.web import Fetch, WebSearch, Wikipedia

__all__ = [
    "Ask",
    "Calculator",
    "Fetch",
    "Files",
    "Function",
    "Python",
    "Sql",
    "State",
    "Tool",
    "WebSearch",
    "Wikipedia",
]
