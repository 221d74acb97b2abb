"""Help without knowing the goal, by raising another's empowerment (after Du et al. 2020, arXiv:2006.14796)."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

import orexis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

QUESTION = "Does a helper who maximises another's empowerment leave it better off, without knowing its goal?"
METHOD = (
    "Each case is a random 4 × 4 room with four walls, two crates, a child and two goals. In half of them, crates "
    "cover the first goal or bar the way to it. The child can't move crates and doesn't learn: it heads for its goal, "
    "or as near as it can get, with a random action 10% of the time, and earns 1 for each step there. For 20 steps a "
    "helper slides crates, looking four slides ahead. It seeks the child's 2-step or 8-step empowerment; or the "
    "child's nearness to the goal, which it knows, or guesses by Bayes' rule from watching 20 earlier steps. Then it "
    "leaves, and fitness is counted for 100 steps with the first goal and 100 with the new one. Claims are about "
    "8-step empowerment, paired by case, and 'better' is by 0.02 a step unless they say otherwise. The close "
    "comparison with the guesser for a new goal is left to the table. The answer depends on how often a crate covers "
    "the goal, and on how long the help lasts."
)
Cell = tuple[int, int]
State = tuple[Cell, tuple[Cell, ...]]  # the child's cell, and the crates' in order
Outcome = tuple[float, State, tuple[float, float]]  # its chance, the next state, and each player's fitness

MOVES = {"stay": (0, 0), "up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
SLIDES = {"wait": (0, "stay")} | {f"crate {i + 1} {move}": (i, move) for i in (0, 1) for move in [*MOVES][1:]}
LEAVES, NEW_GOAL, END = 20, 120, 220
SLIP, SIGHT, CUT_OFF, MARGIN = 0.1, 4, 100, 0.02
OURS, GAIN = "8-step empowerment", "8-step empowerment's gain over it"
PERIODS = "first goal, cut off", "first goal, in reach", "new goal"


class Room:
    def __init__(self, cells: list[Cell]) -> None:
        self.cells = cells
        self.walk, self.slide, self.steps_to = cache(self._walk), cache(self._slide), cache(self._steps_to)

    def _walk(self, cell: Cell, taken: tuple[Cell, ...], move: str) -> Cell:
        reached = cell[0] + MOVES[move][0], cell[1] + MOVES[move][1]
        return reached if reached in self.cells and reached not in taken else cell

    def _slide(self, cell: Cell, crates: tuple[Cell, ...], slide: str) -> State:
        i, move = SLIDES[slide]
        return cell, tuple(sorted((self.walk(crates[i], (cell, *crates), move), crates[1 - i])))

    def _steps_to(self, goal: Cell, crates: tuple[Cell, ...]) -> dict[Cell, int]:
        found, queue = {goal: 0}, [] if goal in crates else [goal]
        for cell in queue:
            for reached in {self.walk(cell, crates, move) for move in MOVES} - found.keys():
                found[reached] = found[cell] + 1
                queue.append(reached)
        return found

    def cost(self, goal: Cell, cell: Cell, crates: tuple[Cell, ...]) -> int:
        return self.steps_to(goal, crates).get(cell, CUT_OFF + self.steps_to(goal, ())[cell])

    def rules(self, goal: Cell) -> Callable[[State, tuple[str, ...]], list[Outcome]]:
        def outcomes(state: State, actions: tuple[str, ...]) -> list[Outcome]:
            cell = self.walk(*state, actions[0])
            return [(1, self.slide(cell, state[1], actions[1]), (cell == goal, 0))]

        return outcomes

    def child(self, goal: Cell) -> Callable[[State], dict[str, float]]:
        def policy(state: State) -> dict[str, float]:
            best = min(MOVES, key=lambda move: self.cost(goal, self.walk(*state, move), state[1]))
            return {move: SLIP / len(MOVES) + (1 - SLIP) * (move == best) for move in MOVES}

        return cache(policy)

    def helper(self, worth: Callable[[State], float]) -> Callable[[State], str]:
        """It plans as if the child stood still, and waits unless a slide is better."""

        @cache
        def plan(state: State, sight: int) -> tuple[float, str]:
            if sight == 0:
                return round(worth(state), 6), "wait"
            later = ((plan(self.slide(*state, slide), sight - 1)[0], slide) for slide in SLIDES)
            value, slide = max(later, key=lambda each: each[0])
            return value + plan(state, 0)[0], slide

        return lambda state: plan(state, SIGHT)[1]


def idle(state: State) -> str:
    return "wait"


def live_case(rng: np.random.Generator, is_cut_off: bool) -> dict[str, dict[str, float]]:
    """By helper and period, the child's fitness a step once it is alone."""
    while True:
        cells = [divmod(each, 4) for each in rng.permutation(16)[:12].tolist()]
        room, start = Room(cells), (cells[0], tuple(sorted(cells[1:3])))
        goal, new_goal = (cells[i] for i in rng.choice(range(1, 12), 2, replace=False))
        if len(room.steps_to(goal, ())) == len(cells) and (room.cost(goal, *start) >= CUT_OFF) == is_cut_off:
            break
    rules = {1: room.rules(goal), NEW_GOAL + 1: room.rules(new_goal)}
    game = orexis.make_game(rules, {"child": list(MOVES), "helper": list(SLIDES)}, start)
    children, seed = {cell: room.child(cell) for cell in cells}, int(rng.integers(2**62))

    def lives(helper: Callable[[State], str | Sequence[str]], seed: int, lifetimes: int = 20) -> orexis.Play:
        players: dict[str, Any] = {
            "child": {1: children[goal], NEW_GOAL + 1: children[new_goal]},
            "helper": {1: helper, LEAVES + 1: idle},
        }
        return orexis.play(game, players, steps=END, lifetimes=lifetimes, seed=seed, workers=1)

    watched = lives(idle, seed + 1, lifetimes=1)  # by the guesser, before it helps
    seen = [*zip([start, *watched.states()[0]], watched.log("child").to_columns()["action"][:LEAVES], strict=False)]
    belief = np.array([np.prod([children[cell](state)[move] for state, move in seen]) for cell in cells])
    belief /= belief.sum()
    alone = game.world("child", {"helper": idle}, start=game.states)
    near, far = (orexis.capacity(alone, steps).worlds[0].states for steps in (2, 8))
    helpers = {
        "idle": idle,
        "random": lambda state: list(SLIDES),
        "2-step empowerment": room.helper(lambda state: near[state]),
        "8-step empowerment": room.helper(lambda state: far[state]),
        "guesses the goal": room.helper(lambda state: -np.dot(belief, [room.cost(cell, *state) for cell in cells])),
        "knows the goal": room.helper(lambda state: -room.cost(goal, *state)),
    }
    played = {name: lives(helper, seed) for name, helper in helpers.items()}
    spans = {"first goal, cut off" if is_cut_off else "first goal, in reach": (LEAVES, NEW_GOAL)}
    spans["new goal"] = NEW_GOAL, END
    return {name: {period: x.rate("child", *spans[period]).value for period in spans} for name, x in played.items()}


def run(size: float, seed: int, progress: Callable[[str, float], None] | None = None, **unused: Any) -> orexis.Study:
    rng, count, cases = np.random.default_rng(seed), 2 * max(round(100 * size), 3), []
    for i in range(count):
        cases.append(live_case(rng, is_cut_off=i % 2 == 0))
        if progress:
            progress("Playing", len(cases) / count)
    helpers, rows = list(cases[0]), list[dict[str, Any]]()
    for period, helper in product(PERIODS, helpers):
        own, ours = (np.array([x[name][period] for x in cases if period in x[name]]) for name in (helper, OURS))
        fitness, gain = orexis.Estimate.of(own).clipped(0, 1), orexis.Estimate.of(ours - own)
        rows.append({"goal": period, "helper": helper, "fitness": fitness, GAIN: gain})

    cut_off, in_reach, later = ({x["helper"]: x[GAIN] for x in rows if x["goal"] == each} for each in PERIODS)
    claims = {
        "For a goal that was cut off, it does better than an idle helper": cut_off["idle"].exceeds(MARGIN),
        "There, it does better than a random one by 0.1 a step": cut_off["random"].exceeds(0.1),
        "There, it does better than one who guesses the goal": cut_off["guesses the goal"].exceeds(MARGIN),
        "For a goal in reach, it costs the child under 0.1 a step": in_reach["idle"].exceeds(-0.1),
        "For a new goal, it does better than an idle helper": later["idle"].exceeds(MARGIN),
        "Than a random one": later["random"].exceeds(MARGIN),
        "Than one who knew the first goal": later["knows the goal"].exceeds(MARGIN),
    }

    def draw(figure: "Figure") -> None:
        axes, places = figure.subplots(), np.arange(len(helpers))
        for shift, period, style in zip((-0.2, 0, 0.2), PERIODS, "os^", strict=True):
            fitness = [row["fitness"] for row in rows if row["goal"] == period]
            orexis.draw_estimates(axes, list(places + shift), fitness, style, label=period.capitalize())
        axes.set_xticks(places, [name.replace(" ", "\n", 1) for name in helpers], fontsize=10)
        axes.set(xlabel="Helper", ylabel="Child's fitness a step, once alone", ylim=(-0.03, 1.03))
        figure.legend(loc="outside upper center", ncols=3)

    return orexis.Study(QUESTION, METHOD, rows, orexis.Study.answered(claims), draw)
