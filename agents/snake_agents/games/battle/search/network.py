"""The value networks of `minimax`: from a position's features to the log-odds that it wins.

Each has one hidden layer of ReLU units. `scripts/minimax_weights.py` trains them.
"""

import functools
from pathlib import Path

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import float32, uintp

from snake_agents.games.battle.search.cell_sets import read
from snake_agents.games.battle.search.tree import Tree
from snake_env.battle.board import Params
from snake_env.compiler.jit import inlined
from snake_env.compiler.numba_internals import BaseContext, Signature, TypingContext

FEATURES, UNITS = 74, 32
NETWORK = np.dtype(
    [
        # A row for each feature, after one of biases.
        ("hidden", float32, (1 + FEATURES, UNITS)),
        ("output", float32, (UNITS,)),
        ("bias", float32),
    ]
)
#: Boards with and without hazards each have a network for one rival, and then one for more.
PLAIN, HAZARDS, NETWORKS = 0, 2, 4
NO_NETWORKS = np.zeros(0, NETWORK)
WEIGHTS = Path(__file__).with_name("weights.npy")


@functools.cache
def shipped_networks() -> np.ndarray:
    return np.load(WEIGHTS)


@inlined
def network_for(params: Params, tree: Tree, ply: int) -> int:
    """The index of the network for a position. Deadly hazards are just walls."""
    state = tree.state[0]
    will_close_in = params.royale and params.hazard_damage > 0
    has_hazards = will_close_in or bool(read(state.hazards) & ~read(state.deadly))
    return (HAZARDS if has_hazards else PLAIN) + (tree.plies[uintp(ply)].rivals > 1)


@inlined
def log_odds(network: np.record, features: tuple) -> float:
    return network.bias + _forward(network.hidden, network.output, features)


@intrinsic
def _forward(
    typing_context: TypingContext, hidden: types.Type, output: types.Type, features: types.Type
) -> tuple | None:
    """`relu([1, *features] @ hidden) @ output`.

    All units are one vector, which stays in registers.
    """
    if hidden.shape != (1 + len(features), UNITS):
        return None
    number, index = ir.FloatType(), ir.IntType(32)
    units, first_lanes = ir.VectorType(number, UNITS), ir.VectorType(index, UNITS)(None)
    zeros, fused = units(None), ("contract",)

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        def row(argument: int, place: int) -> ir.Value:
            array = context.make_array(signature.args[argument])(context, builder, args[argument])
            rows = builder.bitcast(array.data, units.as_pointer())
            return builder.load(builder.gep(rows, [index(place)]), align=4)

        sums = row(0, 0)
        for place in range(len(features)):
            alone = builder.insert_element(zeros, builder.extract_value(args[2], place), index(0))
            repeated = builder.shuffle_vector(alone, alone, first_lanes)
            product = builder.fmul(repeated, row(0, 1 + place), flags=fused)
            sums = builder.fadd(sums, product, flags=fused)
        active = builder.select(builder.fcmp_ordered(">", sums, zeros), sums, zeros)
        add_up = builder.module.declare_intrinsic(
            f"llvm.vector.reduce.fadd.v{UNITS}f32", fnty=ir.FunctionType(number, [number, units])
        )
        terms = builder.fmul(active, row(1, 0))
        return builder.call(add_up, [number(0), terms], fastmath=("reassoc",))

    return types.float32(hidden, output, features), emit
