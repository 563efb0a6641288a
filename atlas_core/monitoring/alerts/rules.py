"""The rules, with what each tells its reader to check."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from atlas_core.monitoring.alerts import latency, outages, trends
from atlas_core.monitoring.alerts.context import AlertContext
from atlas_core.records.alerts import Alert, Finding
from atlas_core.settings.operations import AlertRule


@dataclass(frozen=True, slots=True)
class AlertRuleSpec:
    """A rule's texts, and the function that finds its cases."""

    name: AlertRule
    label: str
    #: When it fires.
    condition: str
    advice: str
    find: Callable[[AlertContext], Iterable[Finding]]
    #: Whether a case that is no longer found is known to be over. Its traffic may have stopped.
    recovered: Callable[[AlertContext, Alert], bool] = lambda _context, _alert: True
    #: It is cheap, and looked at every second.
    urgent: bool = False
    #: The lab can replay what it is about.
    replayable: bool = True


_RULES = (
    AlertRuleSpec(
        "chain_down",
        "A chain is down",
        "No model of a chain can answer.",
        "See on the Health page why each model is out. If the providers are down, add a working "
        "model to the chain.",
        outages.chains_down,
        recovered=outages.chain_answers,
        urgent=True,
    ),
    AlertRuleSpec(
        "model_stalled",
        "A model is stalled",
        "A model answers nothing, not even a small probe, even if a backup covers for it.",
        "Look at the provider's status page, and see on the Health page that each of its chains "
        "has a backup that answers.",
        latency.models_stalled,
        recovered=latency.model_answers,
        urgent=True,
    ),
    AlertRuleSpec(
        "model_slow",
        "A model is slow",
        "A model takes three times as long as it did in the past week.",
        "Look at the provider's status page. Drain the model on the Health page if its backup "
        "is quicker.",
        latency.models_slow,
        recovered=latency.model_is_measured,
    ),
    AlertRuleSpec(
        "error_rate",
        "High error rate",
        "Too many of five minutes' requests fail, after retries and fallbacks.",
        "See on the Health page whose fault it is, and whether the settings changed just before.",
        trends.error_rate,
        recovered=trends.anything_answers,
    ),
    AlertRuleSpec(
        "user_errors",
        "A user keeps hitting errors",
        "Too many of one user's requests fail within an hour.",
        "Open one of their failed requests. If only they fail, look at what they send.",
        trends.user_errors,
    ),
    AlertRuleSpec(
        "loops",
        "Agents loop",
        "Loop detection fires in too many runs within an hour.",
        "See which tool is repeated. Its results may be failing or unclear, or the agent's "
        "instructions may not say when to stop.",
        trends.loops,
        replayable=False,
    ),
    AlertRuleSpec(
        "key_rejected",
        "A key is rejected",
        "A provider refuses a key, even if a backup covers for it.",
        "Check that the key has not expired or been revoked, then replace it on the Providers "
        "page or in the environment of each process.",
        outages.keys_rejected,
        recovered=outages.provider_answers,
        urgent=True,
    ),
    AlertRuleSpec(
        "quota_spent",
        "A quota is spent",
        "A provider says that the account's credit or quota is used up.",
        "Add credit or raise the limit at the provider, then probe the model on the Health page.",
        outages.quotas_spent,
        recovered=outages.provider_answers,
        urgent=True,
    ),
    AlertRuleSpec(
        "budget_warning",
        "A budget is running low",
        "An allowance is 80% used, or has room for only one more call.",
        "See on the Budgets page what is spending it, and raise it if that is as it should be.",
        trends.budgets_low,
        replayable=False,
    ),
    AlertRuleSpec(
        "budget_spent",
        "A budget is spent",
        "Calls are refused, or sent to the budget's cheaper chain.",
        "See on the Budgets page what spent it. Raise it there, or wait for it to reset.",
        trends.budgets_spent,
        replayable=False,
    ),
    AlertRuleSpec(
        "database_down",
        "The database is down",
        "A server cannot write to the database.",
        "Check that it is up, has room and is not locked. Until it is back, calls under a budget "
        "are refused, and no other alert can fire.",
        lambda _: (),  # `DatabaseAlert` fires it, without the database.
        replayable=False,
    ),
)
RULES: dict[str, AlertRuleSpec] = {rule.name: rule for rule in _RULES}
