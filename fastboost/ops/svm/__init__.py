"""The smooth SVM's objective and its solvers."""
