"""The decision values and votes of perceptrons and SVMs.

No matrix product is scaled by a scalar: ONNX Runtime would fuse the two, and round the scalar to
single precision.
"""

import numpy as np

from ...model.planes import PlaneMembers
from ...ops._runtime import Array
from .graph import Graph

_SAFE_NORM = 1000.0  # past this, |x|^2 + |z|^2 - 2 x.z may lose more than 1e-12


def decision_values(graph: Graph, table: str, members: PlaneMembers) -> str:
    """[row, learner * planes + plane]"""
    if members.centers:
        points, (name, gamma, degree, coef0) = members.centers.points, members.centers.function
        if name == "rbf":
            table = graph.op("Exp", _gaussian_exponents(graph, table, points, gamma))
        elif name == "poly":
            base = graph.op("Add", graph.op("MatMul", table, gamma * points.T), float(coef0))
            table = graph.op("Pow", base, float(degree))
        else:
            raise ValueError(f"to_onnx cannot export an SVM whose kernel is {name}")
    coef = members.coef.reshape(members.intercept.size, -1)
    return graph.op("Add", graph.op("MatMul", table, coef.T), members.intercept.ravel())


def plane_votes(graph: Graph, table: str, members: PlaneMembers) -> str:
    """[row, column]: what `PlaneMembers.add_votes` adds."""
    values, alphas = decision_values(graph, table, members), members.alphas
    n_planes = members.coef.shape[1]
    if n_planes == 1:
        votes = graph.op("Where", graph.op("Greater", values, 0.0), alphas, -alphas)
        return graph.op("ReduceSum", votes, [1])
    by_learner = graph.op("Reshape", values, [-1, len(members), n_planes])
    is_chosen = graph.op("Equal", graph.op("ArgMax", by_learner, axis=2), np.arange(n_planes))
    votes = graph.op("Where", is_chosen, alphas[:, None], 0.0)
    return graph.op("ReduceSum", votes, [1], keepdims=0)


def _gaussian_exponents(graph: Graph, table: str, points: Array, gamma: float) -> str:
    """[row, centre]: -gamma |x - z|^2, from inner products unless they would cancel."""
    origin = points.mean(axis=0)
    norms = gamma * ((points - origin) ** 2).sum(axis=1)
    if norms.max() < _SAFE_NORM:
        rows = graph.op("Sub", table, origin)
        products = graph.op("MatMul", rows, 2 * gamma * (points - origin).T)
        row_norms = graph.op("Mul", graph.op("ReduceSumSquare", rows, [1]), gamma)
        return graph.op("Sub", products, graph.op("Add", row_norms, norms))
    distances = graph.zeros(table, 1)
    for feature, coordinates in enumerate(points.T):  # all at once would take far more memory
        gaps = graph.op("Sub", graph.op("Gather", table, [feature], axis=1), coordinates)
        distances = graph.op("Add", distances, graph.op("Mul", gaps, gaps))
    return graph.op("Mul", distances, -gamma)
