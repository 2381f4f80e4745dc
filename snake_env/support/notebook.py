"""Whether this process serves a notebook."""

import sys


def in_notebook() -> bool:
    """Whether IPython is loaded, and its running shell belongs to a Jupyter kernel.

    That holds in Jupyter, Colab, Kaggle and VS Code, which all run `ipykernel`, and not in
    IPython's terminal. The name of the shell's class would not do: Colab has a subclass.
    """
    get_ipython = getattr(sys.modules.get("IPython"), "get_ipython", None)
    return get_ipython is not None and getattr(get_ipython(), "kernel", None) is not None
