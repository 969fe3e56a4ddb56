"""The built-in recipes."""

from ..recipe import RecipeMaker
from . import surface

BUILT_IN: dict[str, RecipeMaker] = {"default": surface.recipe}
