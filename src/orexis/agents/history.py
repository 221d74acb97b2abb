"""What an agent that is given as a plain function acts on."""

from typing import Any

# The (action, observation) pairs so far.
History = tuple[tuple[Any, Any], ...]
