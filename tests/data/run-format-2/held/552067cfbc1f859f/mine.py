import snake_env


@snake_env.reward
def careful(board, events):
    return 0.3 * events.ate - 2.0 * events.died
