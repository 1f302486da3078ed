import pytest
from matplotlib import pyplot as plt
from PIL import Image

from fastboost.__main__ import main


@pytest.mark.parametrize(
    "learner",
    [
        [],
        *(
            ["--learner", name, "--rounds", "9"]
            for name in ("gaussian-svm", "perceptron", "stump", "tree")
        ),
    ],
)
def test_main_job_writes_one_picture(tmp_path, monkeypatch, capsys, learner):
    monkeypatch.chdir(tmp_path)
    main(learner)
    assert [path.name for path in tmp_path.iterdir()] == ["spirals.png"]
    assert plt.imread("spirals.png").std() > 0.1
    assert f"after round {9 if learner else 200}" in capsys.readouterr().out


@pytest.mark.parametrize(
    "arguments",
    [
        ["--rounds", "0"],
        ["--rounds", "1", "--output", "absent/a.png"],
        ["--seed", "-1"],
        ["--rounds", "1", "--animate", "--output", "a.png"],
    ],
)
def test_main_job_explains_bad_options(tmp_path, monkeypatch, capsys, arguments):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(arguments)
    assert "error: " in capsys.readouterr().err


def test_animate_writes_a_gif(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["--animate", "--rounds", "3", "--learner", "stump", "--resolution", "50"])
    assert [path.name for path in tmp_path.iterdir()] == ["spirals.gif"]
    with Image.open("spirals.gif") as gif:
        assert gif.n_frames == 3
