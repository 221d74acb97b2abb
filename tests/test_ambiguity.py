"""Tables that could be read in a wrong way that looks right."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from test_measure import noisy_copy

import orexis
from orexis import InputError, read_log

ROLES = {"action": "choice", "observation": "reward"}


@pytest.fixture
def table():
    choice, reward = noisy_copy(60, 1)
    return pd.DataFrame({"t": range(60), "choice": choice, "reward": reward})


@pytest.mark.parametrize("place", [0, 4], ids=["first row", "last row"])
def test_a_flag_serves_as_the_session(table, place):
    log = read_log(table.assign(flag=table["t"] % 5 == place), **ROLES, session="flag")
    assert log.step.tolist() == [0, 1, 2, 3, 4] * 12
    lettered = table.assign(flag=np.where(table["t"] % 5 == place, "T", "F"))
    assert read_log(lettered, **ROLES, session="flag").step.tolist() == log.step.tolist()
    with pytest.raises(InputError, match="--session-start"):
        read_log(table.assign(flag=table["t"] % 5 == 2), **ROLES, session="flag")


@pytest.mark.parametrize(("later", "steps"), [(0.3, [*range(60)] * 2), (1_000.3, [*range(120)])])
def test_files_are_one_session_only_if_their_times_follow_on(table, tmp_path, later, steps):
    for name, start in {"a.csv": 0, "b.csv": later}.items():
        table.assign(t=2.5 * table["t"] + start).to_csv(tmp_path / name)
    assert read_log(sorted(tmp_path.iterdir()), **ROLES, order="t").step.tolist() == steps


def test_every_where_holds(table):
    assert len(read_log(table, **ROLES, where=["t < 5 or t > 50", "t < 55"])) == 9


def test_a_miss_code_that_never_occurs_is_noted(table):
    table.loc[3, "choice"] = -999
    assert "'-99' never occurs" in read_log(table, **ROLES, missing=-99).notes[0]
    assert not read_log(table, **ROLES, missing=-999).notes


def test_money_is_a_quantity(table):
    log = read_log(table.assign(reward=[f"-${t / 4:.2f}" for t in range(60)]), **ROLES)
    assert log.observation.numbers["reward"].tolist() == [-t / 4 for t in range(60)]


def test_spaces_separate_and_an_index_holds_columns(table, tmp_path):
    table.to_csv(tmp_path / "log.txt", sep=" ", index=False)
    for given in (tmp_path / "log.txt", table.set_index(["t", "choice"])):
        assert read_log(given, **ROLES, order="t").action.symbols.codes.tolist() == table["choice"].tolist()


def test_stray_quotes_lose_no_rows(table, tmp_path):
    lines = table.assign(note="").to_csv(index=False).splitlines()
    lines[10], lines[40] = lines[10] + '"odd', lines[40] + 'size 5"'
    (tmp_path / "log.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match="line 11 takes the rows down to line 41"):
        read_log(tmp_path / "log.csv", **ROLES)


def test_matlab_blocks_side_by_side_are_not_one_symbol(table, tmp_path):
    blocks = {name: table[name].to_numpy().reshape(3, 20) for name in ROLES.values()}
    savemat(tmp_path / "log.mat", {"data": np.array([blocks, blocks], object)})
    with pytest.raises(InputError, match="side by side"):
        read_log(tmp_path / "log.mat", **ROLES)


def test_wide_files_with_odd_headers_or_none(table, tmp_path):
    def read(arrange, roles=ROLES, **options):
        for name in ROLES.values():
            arrange(pd.DataFrame(table[name].to_numpy().reshape(4, 15))).to_csv(tmp_path / f"{name}.csv", **options)
        return read_log(sorted(tmp_path.iterdir()), **roles)

    as_text = read(lambda frame: frame.rename(columns=str).sort_index(axis=1), index=False)
    repeated_ids = read(lambda frame: frame.set_axis([7, 7, 8, 8]), header=False)
    for log in (as_text, repeated_ids):
        assert log.action.symbols.codes.tolist() == table["choice"].tolist()
    assert repeated_ids.subject.labels == ("7", "8")
    with pytest.raises(InputError, match="Transpose"):
        read(lambda frame: frame.set_axis(range(101, 105)).T, index=False)
    with pytest.raises(InputError, match="each role names a file"):
        read(lambda frame: frame, {"action": "a", "observation": "o"}, header=False, index=False)


def test_a_matlab_row_is_a_sequence():
    target, source = noisy_copy(500, 1)
    assert orexis.transfer_entropy(source[None], target[:, None]).value == orexis.transfer_entropy(source, target).value
