"""Weak learners, all behind `protocol.Learner`: from a task and weights to a weak model."""
