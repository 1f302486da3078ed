"""The one table of cases."""

from .backend_cases import backend_cases
from .corner_cases import corner_cases
from .dask_cases import dask_cases
from .deep_cases import deep_cases
from .deployment_cases import deployment_cases
from .explain_cases import explain_cases
from .fit_cases import margin_cases, tree_cases
from .interface_cases import interface_cases
from .op_cases import op_cases
from .predict_cases import predict_cases
from .quality_cases import quality_cases
from .svm_cases import svm_cases
from .thread_cases import thread_cases

CASES = {
    case.name: case
    for family in (
        tree_cases,
        deep_cases,
        thread_cases,
        margin_cases,
        svm_cases,
        predict_cases,
        interface_cases,
        corner_cases,
        op_cases,
        backend_cases,
        deployment_cases,
        explain_cases,
        quality_cases,
        dask_cases,  # last, since its cluster stays up
    )
    for case in family()
}
