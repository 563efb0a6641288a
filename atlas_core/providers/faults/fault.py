"""A failure that has been read, but not yet tied to its request."""

from typing import Any

from atlas_core.errors import Remedy


class Fault(Exception):
    """Never leaves this package: the client turns it into the `ProviderError` of its kind."""

    def __init__(
        self,
        kind: str,
        message: str,
        *,
        code: str | None = None,
        retry_after: float | None = None,
        should_retry: bool = True,
        blameless: bool = False,
        remedy: Remedy | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.code = code
        self.retry_after = retry_after
        self.should_retry = should_retry
        self.blameless = blameless
        self.remedy = remedy


class ReportedFault(Exception):
    """The provider describes a failure in `body`, which has yet to be classified."""

    def __init__(self, body: Any) -> None:
        super().__init__()
        self.body = body
