"""A genetic algorithm that evolves a snake's weights. A whole generation plays at once, as a batch.

Try it: python genetic.py, and then snake watch grid --agent genetic.py
Change the constants, the fitness, or the ways in which parents are picked and crossed.
To beat it, give `moves_of` a hidden layer.
"""

from pathlib import Path

import gymnasium as gym
import numpy as np

POPULATION, GENERATIONS = 200, 60
GAMES = 4  # for each snake in each generation, since one game is mostly luck
ELITE = 10  # the best, which live on unchanged
TOURNAMENT = 5  # a parent is the best of so many, drawn at random
MUTATION_RATE, MUTATION_SIZE = 0.1, 0.3
MOST_STEPS = 500
WEIGHTS = Path(__file__).with_suffix(".npy")


def moves_of(weights, observations):
    """Each move gets a weighted sum of the observation, and the largest sum wins."""
    return (observations @ weights).argmax(axis=-1)


def fitness_of(population, envs, seed):
    """Each snake's mean score. Board `snake * GAMES + game` is that snake's game."""
    seeds = [seed * GAMES + game for game in range(GAMES)]  # all meet the same starts
    observations, _ = envs.reset(seed=seeds * len(population))
    has_ended = np.zeros(envs.num_envs, bool)
    for _ in range(MOST_STEPS):
        moves = moves_of(population, observations.reshape(len(population), GAMES, -1))
        observations, _, terminated, truncated, info = envs.step(moves.ravel())
        has_ended |= terminated | truncated
        if has_ended.all():
            break
    return info["score"].reshape(len(population), GAMES).mean(axis=1)


def next_generation(ranked, rng):
    """From a population that is sorted best first."""
    children = len(ranked) - ELITE
    mothers, fathers = ranked[rng.integers(len(ranked), size=(TOURNAMENT, 2, children)).min(axis=0)]
    genes = np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)
    genes += (rng.random(genes.shape) < MUTATION_RATE) * rng.normal(0, MUTATION_SIZE, genes.shape)
    return np.concatenate([ranked[:ELITE], genes])


def evolve(generations=GENERATIONS, seed=0):
    """The weights of the last generation's best snake."""
    rng = np.random.default_rng(seed)
    # A board whose game has ended stays as it is, until the next reset.
    envs = gym.make_vec("snake_env:SnakeGrid-v0", POPULATION * GAMES, autoreset_mode="Disabled")
    shape = (POPULATION, envs.single_observation_space.shape[0], envs.single_action_space.n)
    population = rng.normal(0, MUTATION_SIZE, shape).astype(np.float32)
    for generation in range(generations):
        fitness = fitness_of(population, envs, int(rng.integers(2**30)))
        print(f"generation {generation}: best {fitness.max():.1f}, mean {fitness.mean():.1f}")
        population = next_generation(population[np.argsort(-fitness)], rng)
    envs.close()
    return population[0]


class Evolved:
    """The agent: it plays with the weights that the script has saved."""

    takes_batches = True

    def __init__(self, env):
        self.weights = np.load(WEIGHTS)

    def predict(self, observations):
        return moves_of(self.weights, observations), None


if __name__ == "__main__":
    np.save(WEIGHTS, evolve())
    print(f"Saved the best in {WEIGHTS}")
