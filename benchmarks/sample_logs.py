"""Logs of any shape for timing, and the same log saved in each format."""

from functools import partial

import h5py
import numba
import numpy as np
import openpyxl
import polars as pl
from scipy.io import savemat
from scipy.signal import lfilter

STEPS = {"action": "choice", "observation": "reward"}
ROLES = STEPS | {"subject": "id", "session": "session", "order": "trial"}
_SESSION = 500  # steps


@numba.njit(cache=True)
def _learn(subjects, steps, arms, cue, rng):
    """Softmax Q-learners that differ in their settings, on arms whose chances of paying jump now and then."""
    choice, reward = np.zeros(len(cue), np.int64), np.zeros(len(cue), np.int64)
    for subject in range(subjects):
        alpha, beta = rng.uniform(0.1, 0.6), rng.uniform(2, 7)
        values, chances = np.zeros((cue.max() + 1, arms)), rng.random((cue.max() + 1, arms))
        for t in range(subject * steps, (subject + 1) * steps):
            weights = np.exp(beta * values[cue[t]]).cumsum()
            choice[t] = np.searchsorted(weights, rng.random() * weights[-1])
            reward[t] = rng.random() < chances[cue[t], choice[t]]
            values[cue[t], choice[t]] += alpha * (reward[t] - values[cue[t], choice[t]])
            if rng.random() < 0.05:
                chances[cue[t], choice[t]] = rng.random()
    return choice, reward


def learners(subjects, steps, arms=2, cues=1):
    rng, row = np.random.default_rng(0), np.arange(subjects * steps)
    cue, who = rng.integers(cues, size=len(row)), row // steps
    choice, reward = _learn(subjects, steps, arms, cue, rng)
    return {
        **{"id": who, "session": row % steps // _SESSION, "trial": row % steps % _SESSION + 1},
        **{"cue": cue, "choice": choice, "reward": reward, "points": (reward + rng.normal(size=len(row))).round(4)},
        **{"group": who % 3, "age": who * 7 % 60},
    }


def echoes(steps, symbols):
    """Each stream repeats the other's last symbol half of the time."""
    rng, turn = np.random.default_rng(0), np.arange(2 * steps)
    both = rng.integers(symbols, size=len(turn))[np.maximum.accumulate(turn * rng.integers(2, size=len(turn)))]
    return {"choice": both[::2], "reward": both[1::2]}


def robot(steps, motors, sensors):
    """Sensors that are fading mixtures of the motors, which wander."""
    rng = np.random.default_rng(0)
    moves = lfilter([1], [1, -0.5], rng.normal(size=(steps, motors)), axis=0)
    felt = lfilter([1], [1, -0.8], moves @ rng.normal(size=(motors, sensors)), axis=0)
    return {"choice": np.tanh(moves), "reward": felt + rng.normal(size=felt.shape)}


# Each of these saves a table of `learners` in an empty folder, and gives the arguments that read it.


def _as_table(name, write, table, folder):
    write(pl.DataFrame(table), folder / name)
    return [folder / name], ROLES


def _with_times(table, folder):
    times = np.datetime64("2024-01-31") + np.arange(len(table["trial"])) * np.timedelta64(1_234, "ms")
    return FORMATS["CSV"](table | {"trial": times.astype(str)}, folder)


def _as_files(table, folder):
    for (name,), part in pl.DataFrame(table).group_by("id"):
        part.write_csv(folder / f"{name}.csv")
    return sorted(folder.iterdir()), ROLES


def _as_workbook(table, folder):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [list(table), *pl.DataFrame(table).rows()]:
        sheet.append(row)
    book.save(folder / "log.xlsx")
    return [folder / "log.xlsx"], ROLES


def _sessions(table):
    starts = range(0, len(table["trial"]), _SESSION)
    return [{name: column[start : start + _SESSION] for name, column in table.items()} for start in starts]


def _as_matlab(table, folder):
    savemat(folder / "log.mat", {"data": np.array([each | {"id": each["id"][0]} for each in _sessions(table)])})
    return [folder / "log.mat"], STEPS | {"subject": "id"}


def _as_nwb(table, folder):
    for i, session in enumerate(_sessions(table)):
        with h5py.File(folder / f"{i}.nwb", "w") as file:
            file["general/subject/subject_id"] = str(session["id"][0])
            for name, column in (session | {"id": session["trial"]}).items():
                file[f"intervals/trials/{name}"] = column
            file["intervals/trials"].attrs["colnames"] = [name for name in session if name != "id"]
    return sorted(folder.iterdir()), STEPS


def _as_wide(table, folder):
    for name in STEPS.values():
        pl.DataFrame(table[name].reshape(-1, _SESSION)).write_csv(folder / f"{name}.csv")
    return sorted(folder.iterdir()), STEPS


def _as_minari(table, folder):
    with h5py.File(folder / "main_data.hdf5", "w") as file:
        for i, session in enumerate(_sessions(table)):
            file[f"episode_{i}/actions"], file[f"episode_{i}/rewards"] = session["choice"], session["points"]
            file[f"episode_{i}/observations"] = np.append(0, session["reward"])
    return [folder], {}


def _as_d4rl(table, folder):
    with h5py.File(folder / "log.hdf5", "w") as file:
        file["actions"], file["observations"], file["rewards"] = table["choice"], table["reward"], table["points"]
        file["terminals"] = file["timeouts"] = table["trial"] == _SESSION
    return [folder / "log.hdf5"], {}


FORMATS = {
    "CSV": partial(_as_table, "log.csv", pl.DataFrame.write_csv),
    "CSV, gzip": partial(_as_table, "log.csv.gz", partial(pl.DataFrame.write_csv, compression="gzip")),
    "CSV, spaces": partial(_as_table, "log.txt", partial(pl.DataFrame.write_csv, separator=" ")),
    "CSV, ordered by times": _with_times,
    "CSV, a file a subject": _as_files,
    "Parquet": partial(_as_table, "log.parquet", pl.DataFrame.write_parquet),
    "JSON Lines": partial(_as_table, "log.jsonl", pl.DataFrame.write_ndjson),
    "Excel": _as_workbook,
    "MATLAB, a struct a session": _as_matlab,
    "NWB, a file a session": _as_nwb,
    "Wide matrices": _as_wide,
    "Minari": _as_minari,
    "D4RL": _as_d4rl,
}
