"""Numba's compiler, without the work that kernels do not need. It halves the first start.

Numba optimises every function three times and makes machine code of it, and again for each level
of callers. Here a *piece* stays unoptimised until it is part of a kernel, which is optimised once.
Branches on a bundle's constants are dropped before their types are inferred.
"""

import copy
import gc
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding as llvm
from numba import types
from numba.core import compiler, ir, ir_utils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.core.untyped_passes import IRProcessing
from numba.extending import intrinsic, lower_builtin

from .bundle import BundleType
from .interrupts import answer_interrupts

WIDE_VECTORS = '"prefer-vector-width"="512"'  # the mark of a kernel whose loops matter

# They serve closures, array expressions, reference counts and reports, and kernels have none.
_NEEDLESS_PASSES = (
    "inline_closure_likes",
    "nopython_rewrites",
    "ir_legalization",
    "annotate_types",
)


class KernelCompiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        answer_interrupts()
        was_collecting = gc.isenabled()
        gc.disable()  # the collector would walk all of scikit-learn many times over
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()

    def define_pipelines(self) -> Any:
        state = self.state
        library = _PieceLibrary if state.flags.no_compile else _KernelLibrary
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.typingctx = _typing_context()
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            step for step in pipeline.passes if step[0].name() not in _NEEDLESS_PASSES
        ]
        pipeline.add_pass_after(_Substitute, IRProcessing)
        pipeline.finalize()
        return [pipeline]


@cache
def _typing_context() -> Any:
    """Numba's, but it works out the type of each call, such as int + int, only once."""
    context = copy.copy(cpu_target.typing_context)
    resolve = context.resolve_function_type
    remembered = cache(lambda function, arguments: resolve(function, arguments, {}))

    def resolve_once(function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not isinstance(function, types.Function):
            return resolve(function, arguments, keywords)
        return remembered(function, tuple(arguments))

    context.resolve_function_type = resolve_once
    return context


def register_piece(function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Let kernels call a plain function, whose code becomes part of theirs."""

    @cache
    def compiled(argument_types: tuple[Any, ...]) -> Any:
        flags = cpu_target.options.parse_as_flags(compiler.Flags(), options)
        flags.no_compile = flags.no_cpython_wrapper = flags.forceinline = True
        contexts = cpu_target.typing_context, cpu_target.target_context

        return compiler.compile_extra(
            *contexts, function, argument_types, None, flags, {}, pipeline_class=KernelCompiler
        )

    class Typing(AbstractTemplate):
        key = function

        def generic(self, argument_types: tuple[Any, ...], keywords: Any) -> Any:
            return compiled(tuple(map(types.unliteral, argument_types))).signature

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        piece = compiled(signature.args)
        context.add_linking_libs([piece.library])
        return context.call_internal(builder, piece.fndesc, signature, arguments)


class _KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        attributes = b"".join(b"".join(each.attributes) for each in self._final_module.functions)
        is_hot = WIDE_VECTORS.encode() in attributes
        tuning.loop_unrolling = tuning.loop_vectorization = is_hot
        tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(self.codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _PieceLibrary(_KernelLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _chooser(prefers_second: Callable[[Any, Any], bool]) -> Any:
    """`min` or `max` of two numbers, in two instructions where Numba compiles a function."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compare = context.get_function(prefers_second, types.boolean(*signature.args))
        # A running maximum vectorises only if its select has the fast-math flags too.
        is_float = isinstance(signature.return_type, types.Float)
        flags = sorted(context.fastmath.flags) if is_float and context.fastmath else []
        return builder.select(compare(builder, arguments), arguments[1], arguments[0], flags=flags)

    @intrinsic
    def choose(typing_context: Any, first: Any, second: Any) -> Any:
        common = typing_context.unify_types(first, second)
        return common(common, common), generate

    return choose


_BUILTINS = {"min": _chooser(operator.gt), "max": _chooser(operator.lt), "int": np.int64}


@register_pass(mutates_CFG=False, analysis_only=False)
class _Substitute(FunctionPass):
    """Puts in the bundles' constants, and builtins that need no compiling."""

    _name = "fastboost_substitute"

    def __init__(self) -> None:  # Numba declares it abstract
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        program = state.func_ir
        bundles = {
            name: kind.fields
            for name, kind in zip(program.arg_names, state.args, strict=True)
            if isinstance(kind, BundleType)
        }
        for block in program.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                value = assignment.value
                if isinstance(value, ir.Global) and value.name in _BUILTINS:
                    assignment.value = ir.Global(value.name, _BUILTINS[value.name], value.loc)
                elif isinstance(value, ir.Expr) and value.op == "getattr":
                    field = bundles.get(value.value.name, {}).get(value.attr)
                    if isinstance(field, types.Literal):
                        assignment.value = ir.Const(field.literal_value, value.loc)
        program._definitions = ir_utils.build_definitions(program.blocks)
        return True
