from .core import Core as Core
from .plan import Plan as Plan
