"""The smooth SVM's objective and its solvers.

With labels y = ±1, row weights s, and p(z) = ln(1 + exp(beta z)) / beta for the hinge:

    f = K (s y a) + b          J = 1/2 sum s a^2 + C/2 sum s p(1 - y f)^2

A row's *slack* is 1 - y f, and its *cost* is C s. Newton's method and BFGS share one loop:

    start at a = 0, b = 0
    repeat
        direction = -H gradient, where H is the inverse Hessian or BFGS's estimate of it
        shorten or lengthen the step by Armijo's rule, and take it
    until a step promises to lower J by less than `tol` J

Under the norm penalty, 1/2 |f|^2 takes the first term's place, and p is the hinge itself.

    solvers.py                        chooses among the next three, which find the same minimum
    small.py                          the whole loop in one compiled call, for few unknowns
    row_space.py, row_steps.py        the same for Newton's method with an unknown for each row
    large.py                          the loop in Python, around kernels that threads share
    hessian.py, rows.py, sketch.py    its three ways to a Newton step
    loss.py, line_search.py, bfgs.py  the pieces of all the loops: J, Armijo's rule, BFGS's update
    dual.py                           the norm penalty's dual, two rows at a time
    linear.py, features.py            a design for the linear kernel, and for the norm penalty
    damping.py                        a remedy for polynomials with huge values
    minimize.py                       BFGS for any objective
"""
