import random
def act(board):
    return random.randrange(3)
