"""Shortens compilation, through numba's private API.

Numba optimises each function, with all that it calls, and turns it into machine code. For a
helper that only compiled code can call, that work is repeated by every caller, and never used.
"""

import contextlib
import gc
from collections.abc import Iterator

import llvmlite.binding
import llvmlite.ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

#: How the symbols begin of numba's functions, and of the copies that this package compiles.
OURS = tuple(f"_ZN{len(name)}{name}" for name in ("numba", __name__.partition(".")[0]))
#: Symbols that need an address: entries for Python and for C, functions that call each other,
#: and the error of code that uses Python objects, as `print` does.
NEED_ADDRESSES = ("_ZN7cpython", "cfunc.", ".numba.unresolved$", ".const.missing Environment")
#: Ends the name of a function that can reach itself. Its other versions call it by address.
RECURSIVE = "_recursive"


class _Library(JITCodeLibrary):
    """A helper's is only linked. The function that Python calls is optimised, once, with it all."""

    is_ours = is_helper = calls_itself = False

    def add_ir_module(self, module: llvmlite.ir.Module) -> None:
        for function in module.functions:
            steps = [step for block in function.blocks for step in block.instructions]
            self.is_ours |= bool(steps) and function.name.startswith(OURS)
            self.calls_itself |= any(getattr(step, "callee", None) is function for step in steps)
        super().add_ir_module(module)

    def _optimize_functions(self, module: llvmlite.binding.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout
        if not self.is_ours:
            super()._optimize_functions(module)

    def _optimize_final_module(self) -> None:
        symbols = (*self._final_module.functions, *self._final_module.global_variables)
        is_entered = any(symbol.name.startswith(NEED_ADDRESSES) for symbol in symbols)
        if not self.is_ours:
            super()._optimize_final_module()
        elif is_entered or self.calls_itself or self.name.endswith(RECURSIVE):
            # Counts of references must go first, or no loop that has one is vectorised.
            passes, builder = self._passes(level=0)
            passes.add_sroa_pass()
            passes.add_instruction_combine_pass()
            passes.add_simplify_cfg_pass()
            passes.add_refprune_pass()
            passes.run(self._final_module, builder)
            passes, builder = self._passes(level=3)
            passes.add_refprune_pass()
            passes.run(self._final_module, builder)
        else:
            self.is_helper = True

    def _passes(
        self, level: int
    ) -> tuple[llvmlite.binding.ModulePassManager, llvmlite.binding.PassBuilder]:
        options = llvmlite.binding.create_pipeline_tuning_options(speed_level=level)
        options.loop_vectorization, options.slp_vectorization = True, False
        # Most loops here are over a few arms. Unrolled, they are slower to compile and to run.
        options.loop_unrolling = options.loop_interleaving = False
        builder = llvmlite.binding.create_pass_builder(self._codegen._tm, options)
        return builder.getModulePassManager(), builder

    def _finalize_final_module(self) -> None:
        if self.is_helper:
            self._finalize_dynamic_globals()
            self._finalized = True
        else:
            super()._finalize_final_module()

    @property
    def codegen(self) -> object:
        return self if self.is_helper else self._codegen

    def set_env(self, name: str, environment: object) -> None:
        """In place of the code generator's, which would write to the helper's address."""


@contextlib.contextmanager
def helpers_only_linked() -> Iterator[None]:
    with global_compiler_lock:
        generator = cpu_target.target_context.codegen()
        before, generator._library_class = generator._library_class, _Library
        collects = gc.isenabled()
        gc.disable()  # Its sweeps through the compiler's many small objects cost a tenth.
        try:
            yield
        finally:
            if collects:
                gc.enable()
            generator._library_class = before
