from .alone import measure as measure
from .flow import Report as Report
from .table import BOARDS as BOARDS
from .table import Board as Board
from .table import find_board as find_board
from .tools import run_tool as run_tool
