"""Tables and targets: from what users have to the arrays that kernels read."""
