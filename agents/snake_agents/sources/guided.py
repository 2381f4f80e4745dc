"""A built-in agent that a policy guides, as in "mcts:policy=runs/mine"."""

from dataclasses import dataclass
from typing import Self

from snake_agents.sources.built_in import BuiltInSource
from snake_agents.sources.onnx_file import OnnxSource
from snake_agents.sources.saved import SavedSource
from snake_agents.sources.source import AgentLike, LoadedAgent
from snake_agents.storage.bundle import Packed
from snake_agents.storage.runs import StoredOptions
from snake_agents.support.options import Options
from snake_env.user_files.opened_files import OpenedFiles


class _SavedPolicy(SavedSource):
    # A search uses the policy's critic, whose values are sums of those rewards.
    kept_options = (*SavedSource.kept_options, "rewards")


@dataclass(frozen=True, eq=False)
class GuidedSource(BuiltInSource):
    """It has its saved policy's files and board. With the policy `ppo`, it is a plain built-in."""

    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> Self | None:
        if not (isinstance(agent, str) and agent.startswith("mcts:")):
            return None
        source = cls(env_id, agent)
        policy = source._parts()[1].get("policy")
        is_saved = isinstance(policy, str) and not BuiltInSource.parse(policy, env_id)
        return source if is_saved else None

    def _policy(self) -> SavedSource:
        text = self._parts()[1]["policy"]
        policy = OnnxSource.parse(text, self.env_id) or _SavedPolicy.parse(text, self.env_id)
        assert policy
        return policy

    def load(self, options: Options) -> LoadedAgent:
        return super().load(self._policy().load(options).options)

    def stored_options(self) -> StoredOptions | None:
        return self._policy().stored_options()

    def files(self, options: Options, opened: OpenedFiles | None = None) -> Packed:
        return self._policy().files(options, opened)._replace(prefix=self._text_before("policy"))

    def digest(self, options: Options) -> str:
        return self._policy().digest(options)

    def runs_user_code(self) -> bool:
        return self._policy().runs_user_code()
