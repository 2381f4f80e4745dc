import math

import snake_env
from snake_env.arena.body import lay_snake
from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import kernel
from snake_env.kit.spatial_index import NONE
from tests.helpers import ARENA


def lay(params, boards, seat, x, y, angle):
    lay_snake(params, pick(boards, 0), seat, x, y, angle)


def staged(*poses, **options):
    """A parallel env with no pellets and a snake at each (x, y, degrees), and its observations."""
    env = snake_env.parallel_env(ARENA, snakes=len(poses), food=0, **options)
    env.reset(seed=0)
    boards = env.batch.kernel_args.boards
    boards.head_squares[:] = boards.section_squares[:] = NONE
    for seat, (x, y, degrees) in enumerate(poses):
        arguments = (env.game.params, boards, seat, float(x), float(y), math.radians(degrees))
        kernel(lay, *arguments)(*arguments)
    return env, env.set_state(env.get_state())


def go_straight(env):
    """Until a game ends for anyone; returns the last infos."""
    while True:
        infos = env.step(dict.fromkeys(env.agents, 0))[4]
        if any("cause" in info for info in infos.values()):
            return infos
