"""The `dense` engine: one compiled loop that adds each row to its cell.

llvmlite compiles the loop in memory in a few milliseconds. So no cache is written, and the
first run is as fast as any other. docs/architecture.md compares the alternatives.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from threading import Lock

import numpy as np
from llvmlite import binding, ir

from gcor_cli.engine.count.tiles import Tile
from gcor_cli.engine.levels import Levels, code_type
from gcor_cli.stats.cells import DenseCells

INDEX = ir.IntType(64)
COUNT = ir.IntType(32)
ROWS_PER_STEP = 4

_compiling = Lock()


def count(columns: Sequence[Levels], tile: Tile) -> DenseCells:
    x_type, y_type = code_type(tile.height), code_type(tile.width)
    with _compiling:
        kernel, _ = _compile(8 * x_type.itemsize, 8 * y_type.itemsize)
    counts = np.zeros(tile.shape, np.uint32)
    for rows in tile.spans():
        xs, ys = (
            [np.ascontiguousarray(columns[position].codes[rows], dtype) for position in block.tolist()]
            for block, dtype in ((tile.xs, x_type), (tile.ys, y_type))
        )
        # The loop checks no bounds. It relies on this, and on codes being under their column's size.
        assert all(codes.shape == xs[0].shape for codes in (*xs, *ys))
        x_addresses = np.array([codes.ctypes.data for codes in xs], np.uintp)[tile.i]
        y_addresses = np.array([codes.ctypes.data for codes in ys], np.uintp)[tile.j]
        kernel(x_addresses.ctypes.data, y_addresses.ctypes.data, counts.ctypes.data, *tile.shape, len(xs[0]))
    return DenseCells(counts)


@cache
def _compile(x_bits: int, y_bits: int) -> tuple[Callable[..., None], object]:
    """The kernel, which ctypes calls without the GIL, and the owner of its machine code."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(jit=True)
    owner = binding.create_mcjit_compiler(binding.parse_assembly(str(_kernel(x_bits, y_bits))), machine)
    owner.finalize_object()
    signature = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3, *[ctypes.c_int64] * 4)
    return signature(owner.get_function_address("count")), owner


def _kernel(x_bits: int, y_bits: int) -> ir.Module:
    """Builds this:

    for pair in range(pairs):
        for row in range(rows):
            counts[pair, xs[pair][row], ys[pair][row]] += 1
    """
    columns = [ir.IntType(bits).as_pointer().as_pointer() for bits in (x_bits, y_bits)]
    signature = ir.FunctionType(ir.VoidType(), [*columns, COUNT.as_pointer(), *[INDEX] * 4])
    function = ir.Function(ir.Module(), signature, "count")
    xs, ys, counts, pairs, height, width, rows = function.args
    code = ir.IRBuilder(function.append_basic_block())

    def item(array: ir.Value, index: ir.Value) -> ir.Value:
        return code.load(code.gep(array, [index]))

    def add_row(row: ir.Value) -> None:
        x_code, y_code = code.zext(item(x, row), INDEX), code.zext(item(y, row), INDEX)
        cell = code.gep(table, [code.add(code.mul(x_code, width), y_code)])
        code.store(code.add(code.load(cell), COUNT(1)), cell)

    unrolled_rows = code.sub(rows, code.urem(rows, INDEX(ROWS_PER_STEP)))
    with _for_range(code, INDEX(0), pairs) as pair:
        x, y = item(xs, pair), item(ys, pair)
        table = code.gep(counts, [code.mul(pair, code.mul(height, width))])
        with _for_range(code, INDEX(0), unrolled_rows, ROWS_PER_STEP) as row:
            for offset in range(ROWS_PER_STEP):
                add_row(code.add(row, INDEX(offset)))
        with _for_range(code, unrolled_rows, rows) as row:
            add_row(row)
    code.ret_void()
    return function.module


@contextmanager
def _for_range(code: ir.IRBuilder, start: ir.Value, stop: ir.Value, step: int = 1) -> Iterator[ir.Value]:
    before, body, after = code.block, code.append_basic_block(), code.append_basic_block()
    code.cbranch(code.icmp_signed("<", start, stop), body, after)
    code.position_at_end(body)
    index = code.phi(INDEX)
    index.add_incoming(start, before)
    yield index
    following = code.add(index, INDEX(step))
    index.add_incoming(following, code.block)
    code.cbranch(code.icmp_signed("<", following, stop), body, after)
    code.position_at_end(after)
