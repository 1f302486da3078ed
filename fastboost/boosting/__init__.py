"""Fitting an ensemble: `fit.fit_ensemble` runs the round `loop` over one of the `variants`."""
