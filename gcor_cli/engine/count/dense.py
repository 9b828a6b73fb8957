"""The `dense` engine: one compiled loop that adds each row to its cell.

llvmlite compiles the loop in memory in a few milliseconds. So no cache is written, and the
first run is as fast as any other. numba is as fast, but takes ten times as long to load.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

import numpy as np
from llvmlite import binding, ir

from gcor_cli.core.arrays import Floats, Ints
from gcor_cli.engine.count.tiles import Tile
from gcor_cli.engine.levels.levels import Levels, code_type

INDEX = ir.IntType(64)
CELL = ir.IntType(32)
POINTER = ir.PointerType()
WEIGHT_BITS = 64
COPIES = 4
BLOCK_ROWS, ROWS_PER_STEP = 64, 8
SMALL_CELLS = 2**12
# Copies of a table must have this many rows to repay adding them up.
ROWS_PER_COPIED_CELL = 40

_compiling = Lock()


@cache
def is_available() -> bool:
    """A hardened system may deny executable memory."""
    try:
        binding.check_jit_execution()
    except OSError:
        return False
    return True


def tables(columns: Sequence[Levels], tile: Tile, weights: Floats | None) -> Ints | Floats:
    x_type, y_type = code_type(tile.height), code_type(tile.width)
    # Weights are always added in the order of the rows.
    total_type, copies = _layout(columns, tile) if weights is None else (np.dtype(np.float64), 1)
    with _compiling:
        kernel, _ = _compile(*(8 * own.itemsize for own in (x_type, y_type, total_type)))
    shape = len(tile.i), copies, tile.height, tile.width
    counts = np.zeros(shape, total_type)
    for rows in tile.spans():
        xs, ys = (
            [np.ascontiguousarray(columns[position].codes[rows], dtype) for position in block.tolist()]
            for block, dtype in ((tile.xs, x_type), (tile.ys, y_type))
        )
        own = xs[0] if weights is None else np.ascontiguousarray(weights[rows], np.float64)
        # The loop checks no bounds. It relies on this, and on codes being under their column's size.
        assert all(codes.shape == xs[0].shape for codes in (*xs, *ys, own))
        x_addresses = np.array([codes.ctypes.data for codes in xs], np.uintp)[tile.i]
        y_addresses = np.array([codes.ctypes.data for codes in ys], np.uintp)[tile.j]
        kernel(
            *(array.ctypes.data for array in (x_addresses, y_addresses, own, counts)),
            *shape,
            len(xs[0]),
        )
    return np.einsum("pcij->pij", counts) if copies > 1 else counts[:, 0]


def _layout(columns: Sequence[Levels], tile: Tile) -> tuple[np.dtype[Any], int]:
    """The type of the counts, and how many copies of each table the rows take turns among.

    Counts of 16 bits are slower to add to, but keep more of a large table in cache. No cell holds more
    rows than either of its levels.
    Where rows keep falling in one cell, each must wait for the last, unless there are copies.
    """
    cells, rows = tile.height * tile.width, tile.rows
    if rows < 2**16:
        fullest, is_crowded = rows, False
    else:
        fullest = min(max(columns[at].counts.max() for at in block) for block in (tile.xs, tile.ys))
        is_crowded = 2 * fullest > rows
    has_copies = (cells <= SMALL_CELLS or is_crowded) and cells * ROWS_PER_COPIED_CELL <= rows
    return np.dtype(np.uint16 if fullest < 2**16 < cells else np.uint32), COPIES if has_copies else 1


@cache
def _compile(x_bits: int, y_bits: int, total_bits: int) -> tuple[Callable[..., None], object]:
    """The kernel, which ctypes calls without the GIL, and the owner of its machine code."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(
        features=binding.get_host_cpu_features().flatten(), jit=True
    )
    owner = binding.create_mcjit_compiler(
        binding.parse_assembly(str(_kernel(x_bits, y_bits, total_bits))), machine
    )
    owner.finalize_object()
    signature = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 4, *[ctypes.c_int64] * 5)
    return signature(owner.get_function_address("count")), owner


def _kernel(x_bits: int, y_bits: int, total_bits: int) -> ir.Module:
    """Builds this:

    for pair in range(pairs):
        for row in range(rows):
            counts[pair, row % copies, xs[pair][row], ys[pair][row]] += weights[row] if is_weighted else 1

    The cells of a block of rows are found first, by vector instructions, which leaves only the adding.
    """
    is_weighted = total_bits == WEIGHT_BITS
    total = ir.DoubleType() if is_weighted else ir.IntType(total_bits)
    function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), [POINTER] * 4 + [INDEX] * 5), "count")
    xs, ys, weights, counts, pairs, copies, height, width, rows = function.args
    code = ir.IRBuilder(function.append_basic_block())

    def item(array: ir.Value, index: ir.Value, kind: ir.Type) -> ir.Value:
        return code.load(code.gep(array, [index], source_etype=kind), typ=kind)

    def cells_of(row: ir.Value, lanes: int) -> ir.Value:
        """The cells of so many rows, as one vector."""
        vector, sides = ir.VectorType(CELL, lanes), []
        for codes, kind in ((x, ir.IntType(x_bits)), (y, ir.IntType(y_bits))):
            own = code.load(
                code.gep(codes, [row], source_etype=kind), align=1, typ=ir.VectorType(kind, lanes)
            )
            sides.append(code.zext(own, vector))
        first = code.insert_element(vector(None), code.trunc(width, CELL), CELL(0))
        return code.add(code.mul(sides[0], code.shuffle_vector(first, first, vector(None))), sides[1])

    def add_row(row: ir.Value, place: ir.Value, table: ir.Value) -> None:
        cell = code.gep(table, [code.zext(place, INDEX)], source_etype=total)
        before = code.load(cell, typ=total)
        code.store(
            code.fadd(before, item(weights, row, total)) if is_weighted else code.add(before, total(1)), cell
        )

    places, blocked_rows = code.alloca(ir.VectorType(CELL, BLOCK_ROWS)), code.and_(rows, INDEX(-BLOCK_ROWS))
    cells, turns = code.mul(height, width), [code.urem(INDEX(row), copies) for row in range(COPIES)]
    with _for_range(code, INDEX(0), pairs) as pair:
        x, y = item(xs, pair, POINTER), item(ys, pair, POINTER)
        own = [
            code.gep(counts, [code.mul(code.add(code.mul(pair, copies), turn), cells)], source_etype=total)
            for turn in turns
        ]
        with _for_range(code, INDEX(0), blocked_rows, BLOCK_ROWS) as block:
            code.store(cells_of(block, BLOCK_ROWS), places)
            with _for_range(code, INDEX(0), INDEX(BLOCK_ROWS), ROWS_PER_STEP) as step:
                for offset in range(ROWS_PER_STEP):
                    at = code.add(step, INDEX(offset))
                    add_row(code.add(block, at), item(places, at, CELL), own[offset % COPIES])
        with _for_range(code, blocked_rows, rows) as row:
            add_row(row, code.extract_element(cells_of(row, 1), CELL(0)), own[0])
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
