"""A quicker way to compile. It extends Numba's compiler, so only tested releases take it.

Left alone, Numba optimises each function and makes machine code of it, and does both again inside
every caller. Here the functions that a kernel calls, its parts, are only typed and lowered to LLVM
code. The kernel is then linked with them, and optimised once.
"""

import collections
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import ClassVar

import numba
from llvmlite import binding as llvm
from numba import types
from numba.core import analysis, codegen, compiler, lowering, typed_passes, untyped_passes
from numba.core.compiler_machinery import register_pass
from numba.core.datamodel.manager import DataModelManager
from numba.core.imputils import user_function
from numba.core.ir import Assign
from numba.extending import models, register_model

from snake_env.compiler.stock_pipeline import refuse_other_orders


def compile_kernel(
    function: FunctionType, signature: tuple, **options: object
) -> compiler.CompileResult:
    """Compile `function` for arguments of these types, with these options of Numba's."""
    dispatcher = numba.njit(pipeline_class=_KernelCompiler, **options)(function)
    dispatcher.compile(signature)
    result = dispatcher.overloads[signature]
    for environment in result._find_referenced_environments():  # `print` needs them
        result.codegen.set_env(environment.env_name, environment)
    return result


def entry_point_of(result: compiler.CompileResult) -> Callable:
    """The kernel as a function that Python can call."""
    return result.entry_point


class _Lowering(lowering.Lower):
    """Keeps a variable that is set once out of memory, from which LLVM is slow to lift a tuple."""

    def _find_singly_assigned_variable(self) -> None:
        super()._find_singly_assigned_variable()
        if self.context.enable_nrt or self.generator_info:
            return
        blocks, homes = self.func_ir.blocks, collections.defaultdict(list)
        for label, block in blocks.items():
            for assignment in block.find_insts(Assign):
                homes[assignment.target.name].append(label)
        home_of = {name: labels[0] for name, labels in homes.items() if len(labels) == 1}
        dominators = analysis.compute_cfg_from_blocks(blocks).dominators()
        for label, names in analysis.compute_use_defs(blocks).usemap.items():
            earlier = {
                block for block in dominators[label] if block < label
            }  # both run and lowered first
            for name in names:
                if home_of.get(name) not in earlier:
                    home_of.pop(name, None)
        self._singly_assigned_vars |= home_of.keys()


class _Unsplit(types.Type):
    """An argument that is passed as one value. Numba would split it into all of its numbers."""

    def __init__(self, kind: types.Type) -> None:
        self.kind = kind
        super().__init__("unsplit")

    @property
    def key(self) -> types.Type:
        return self.kind


@register_model(_Unsplit)
class _UnsplitModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, unsplit: _Unsplit) -> None:
        super().__init__(manager, unsplit, manager[unsplit.kind].get_value_type())


class _PartLowering(_Lowering):
    def init(self) -> None:
        super().init()
        if self.fndesc.inline and not self.generator_info:
            self.fndesc.argtypes = tuple(
                _Unsplit(kind) if isinstance(kind, types.BaseTuple | types.Array) else kind
                for kind in self.fndesc.argtypes
            )


class _KernelLowering(_Lowering):
    """Refuses an array that is not in C order, where the kernel was compiled for one that is."""

    def pre_lower(self) -> None:
        super().pre_lower()
        arguments = zip(self.fndesc.argtypes, self.fnargs, strict=True)
        refuse_other_orders(self.context, self.builder, arguments)


class _Part(codegen.JITCodeLibrary):
    """The LLVM code of a function that kernels call, as it was lowered."""

    def add_llvm_module(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self.codegen._data_layout
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def link_parts_into(self, module: llvm.ModuleRef) -> list[codegen.CodeLibrary]:
        """Link all the parts that this one reaches. Returns the other libraries that they need."""
        reached = list(dict.fromkeys(self._linking_libraries))
        for library in reached:
            if isinstance(library, _Part):
                module.link_in(library._final_module, preserve=True)
                needed = dict.fromkeys(library._linking_libraries)
                reached += [other for other in needed if other not in reached]
        return [library for library in reached if not isinstance(library, _Part)]

    def _get_module_for_linking(self) -> llvm.ModuleRef:
        """For one of Numba's own functions that calls this part, as `sorted` calls its key."""
        module = self._final_module.clone()
        for library in self.link_parts_into(module):
            module.link_in(library._get_module_for_linking(), preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = llvm.Linkage.linkonce_odr
        return module


class _Whole(_Part):
    """A kernel with all its parts: the only code that is optimised and made into machine code."""

    _get_module_for_linking = codegen.JITCodeLibrary._get_module_for_linking

    def finalize(self) -> None:
        self._linking_libraries = self.link_parts_into(self._final_module)
        codegen.JITCodeLibrary.finalize(self)

    def _optimize_final_module(self) -> None:
        for function in self.get_defined_functions():
            if function.name.startswith("_ZN") and not function.name.startswith("_ZN7cpython"):
                function.linkage = llvm.Linkage.internal  # so it goes, once it has been inlined
        # The first round inlines, and ends by removing reference counts. The second gains by both.
        for passes, builder in (self._light_passes(), self.codegen._module_pass_manager()):
            passes.run(self._final_module, builder)

    def _light_passes(self) -> tuple[llvm.ModulePassManager, llvm.PassBuilder]:
        """They leave loops whole, for the second round to vectorise."""
        tuning = llvm.create_pipeline_tuning_options(speed_level=1)
        tuning.loop_vectorization = tuning.loop_unrolling = tuning.loop_interleaving = False
        builder = llvm.create_pass_builder(self.codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        return passes, builder


@register_pass(mutates_CFG=True, analysis_only=False)
class _KernelPass(typed_passes.NativeLowering):
    _name = "snake_kernel_lowering"
    lowering_class = _KernelLowering

    def run_pass(self, state: compiler.StateDict) -> bool:
        state.library = _Whole(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().run_pass(state)


@register_pass(mutates_CFG=True, analysis_only=False)
class _PartPass(typed_passes.NativeLowering):
    _name = "snake_part_lowering"
    lowering_class = _PartLowering

    def run_pass(self, state: compiler.StateDict) -> bool:
        state.library = _Part(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        super().run_pass(state)
        # Numba finds a callee by its entry point, for which any new built-in function will do.
        state.cr = state.cr._replace(cfunc=object().__sizeof__)
        call = user_function(state.cr.fndesc, [state.library])
        state.targetctx._defns[state.cr.cfunc].append(call, state.args)
        return True


class _KernelCompiler(compiler.Compiler):
    lowering_pass: type = _KernelPass

    def define_pipelines(self) -> list:
        (pipeline,) = super().define_pipelines()
        idle, function = {typed_passes.AnnotateTypes}, self.state.func_id
        if not self.state.flags.nrt and not function.is_generator:
            # These fuse expressions that make arrays, and find where to drop references.
            idle |= {typed_passes.NopythonRewrites, typed_passes.IRLegalization}
            if not any(isinstance(constant, CodeType) for constant in function.code.co_consts):
                idle.add(untyped_passes.InlineClosureLikes)
        pipeline.passes = [
            (self.lowering_pass if kind is typed_passes.NativeLowering else kind, description)
            for kind, description in pipeline.passes
            if kind not in idle
        ]
        pipeline.finalize()
        return [pipeline]


class _PartCompiler(_KernelCompiler):
    lowering_pass = _PartPass
    #: Numba would compile a function anew for each caller that has other options.
    _results: ClassVar[dict[tuple, compiler.CompileResult]] = {}

    def compile_extra(self, function: FunctionType) -> compiler.CompileResult:
        self.state.flags.no_cpython_wrapper = self.state.flags.no_cfunc_wrapper = True
        key = function, self.state.args, self.state.flags.get_mangle_string()
        if key not in self._results:
            self._results[key] = super().compile_extra(function)
        return self._results[key]._replace(metadata={})


#: Numba's options for a function that only kernels call.
AS_PART: dict[str, object] = {"pipeline_class": _PartCompiler}
