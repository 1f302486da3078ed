"""Forcing the choices of `ops.tuning`, and seeing which path ran."""

from fastboost.ops import tuning


def always(*_):
    return True


def never(*_):
    return False


def force(monkeypatch, **choices):
    for name, value in choices.items():
        monkeypatch.setattr(tuning, name, value)


def count_calls(monkeypatch, owner, name):
    """A list that gets the arguments of each call."""
    calls, original = [], getattr(owner, name)

    def counted(*arguments):
        calls.append(arguments)
        return original(*arguments)

    monkeypatch.setattr(owner, name, counted)
    return calls
