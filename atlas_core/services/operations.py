"""What an operator can do to a model. Each action reaches every process, and is logged."""

import math
from collections.abc import Awaitable

from atlas_core.access import Role
from atlas_core.calls.replies import Result
from atlas_core.common import limits
from atlas_core.common.model_name import ModelName
from atlas_core.common.redaction import redact
from atlas_core.engine import operations
from atlas_core.errors import InvalidRequestError, describe_wait
from atlas_core.services.base import EngineService, requires
from atlas_core.store.breakers import BreakerRows
from atlas_core.store.drains import Drains

LONGEST_REASON = 300


class OperationsService(EngineService):
    """For operators. A `name` is a provider's, or a "provider/model".

    It need not be in this engine's settings, since another process may have its own. An action is
    in force in this process, and in the log, when its method returns.
    """

    @requires(Role.OPERATOR)
    def drain(self, name: str, *, reason: str, seconds: float) -> None:
        """Send nothing there for a while. Raises InvalidRequestError without a reason or an end."""
        engine = self._engine
        reason = redact(" ".join(reason.split()), engine.secrets())
        if not reason:
            raise InvalidRequestError(
                "Give a reason, so that the next person knows why it is drained."
            )
        if len(reason) > LONGEST_REASON:
            raise InvalidRequestError(f"A reason has at most {LONGEST_REASON} characters.")
        if not 0 < seconds < math.inf:
            raise InvalidRequestError("A drain needs an expiry in the future.")
        if not 0 < len(name) <= limits.NAME_CHARACTERS:
            raise InvalidRequestError('Name a provider, or one "provider/model".')
        until = engine.clock.now() + seconds
        Drains(engine.db).set(name, reason=reason, until=until, author=self._author)
        self._publish("drain", name, f"Drained for {describe_wait(seconds)}: {reason}")

    @requires(Role.OPERATOR)
    def undrain(self, name: str) -> None:
        """End a drain early. Nothing happens where there is none."""
        if Drains(self._engine.db).lift(name):
            self._publish("undrain", name, "The drain was lifted.")

    @requires(Role.OPERATOR)
    def close_breaker(self, name: str) -> None:
        """Put a model, or a provider with its models, back into use, whichever key opened it."""
        engine, provider = self._engine, ModelName.parse(name).provider
        engine.refresh()
        keys = [
            key
            for key in BreakerRows(engine.db).load()
            if key.name in (name, provider) or ModelName.parse(key.name).provider == name
        ]
        operations.close_breakers(engine, keys, self._author, "An operator closed it.")
        self._publish("close_breaker", name, "The breaker was closed by hand.")

    @requires(Role.OPERATOR)
    async def probe(self, model: str) -> Result:
        """Send one small request, past breakers and drains. Raises the provider's error."""
        return await self._logged(operations.probe(self._engine, model, author=self._author))

    @requires(Role.OPERATOR)
    async def drill(self, chain: str, backup: str) -> Result:
        """Send one request to `backup`, after the chain's earlier models are made to fail."""
        return await self._logged(
            operations.drill(self._engine, chain, backup, author=self._author)
        )

    async def _logged(self, request: Awaitable[Result]) -> Result:
        try:
            return await request
        finally:
            await self._engine.db.run(self._engine.log.flush)

    def _publish(self, kind: str, name: str, message: str) -> None:
        operations.log_action(self._engine, kind, name, self._author, message)
        self._engine.refresh()
        self._engine.log.flush()
