"""Decides a failure's kind: by specific code, then by phrase, then by status."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import islice
from typing import Any

from atlas_core.providers.faults.echoes import SentRequest
from atlas_core.providers.faults.fault import Fault
from atlas_core.providers.faults.oversize import by_size
from atlas_core.providers.faults.report import ErrorReport, read_report
from atlas_core.providers.faults.rules import GENERIC_CODES, RULES, STATUSES, ErrorRule
from atlas_core.providers.faults.waits import wait_in_body, wait_in_headers
from atlas_core.providers.http import HttpRequest

# These take a model out of use for everyone, so a caller's echoed words must not bring them about.
_BENCHING_KINDS = ("auth", "quota", "permission", "model_not_found", "rate_limit", "overloaded")
_REQUEST_AT_FAULT, _ACCOUNT_AT_FAULT = (400, 422), (401, 402, 403, 429)
# A provider begins with words of its own, such as "Your" before "credit balance is too low".
_OPENING_CHARACTERS = len("your ")
_MOST_MATCHES = 8
_QUOTED = re.compile(r"""(message['"]: ['"])|(?<!\w)(['"`])(?:(?!\2).){0,500}\2""")
_RULE_OF_CODE = {code: rule for rule in RULES for code in rule.codes.split()}


def classify(
    status: int, headers: Mapping[str, str], body: Any, request: HttpRequest | None = None
) -> Fault:
    """`body` is decoded JSON or else text; `status` may be 200, as for an error in a stream.

    What the error repeats of `request` decides nothing.
    """
    sent = SentRequest(request)
    report = read_report(body, sent, blames_request=status in _REQUEST_AT_FAULT)
    text = report.own_words
    codes = [re.sub(r"[^a-z0-9]", "", code.lower()) for code in report.codes]
    # A stream's headers were sent before its error, and say nothing of it.
    asked_wait = wait_in_headers(headers) if status >= 400 else None
    if status < 400:
        generic = (GENERIC_CODES[code] for code in codes if code in GENERIC_CODES)
        status = report.status or next(generic, 500)

    spent = status not in _REQUEST_AT_FAULT and _google_quota_is_spent(codes, text)
    rule = (
        (ErrorRule(kind="quota") if spent else None)
        or _by_code(codes, text, status)
        or _by_phrase(report, text, codes, status)
        or _by_status(report, status, asked_wait)
    )
    if rule.kind == "rate_limit":
        rule = by_size(report, text, headers, sent) or rule
    if asked_wait is None and not spent:
        asked_wait = wait_in_body(report.retry_delay, text, sent.contains)
    return Fault(
        rule.kind,
        report.message,
        code=next(iter(report.codes), None),
        retry_after=asked_wait,
        blameless=rule.blameless,
        remedy=rule.remedy,
    )


def _google_quota_is_spent(codes: list[str], text: str) -> bool:
    """Google names a wait of seconds even for a daily allowance, or for one of nothing."""
    return any("perday" in code for code in codes) or bool(
        re.search(r"quota exceeded for metric: \S+(?:per_day| limit: 0\b)", text)
    )


def _by_code(codes: list[str], text: str, status: int) -> ErrorRule | None:
    rule = next((_RULE_OF_CODE[code] for code in codes if code in _RULE_OF_CODE), None)
    if rule and rule.kind == "model_not_found" and (status == 403 or "must be verified" in text):
        return None  # OpenAI's code for a model that exists, but is closed to the project.
    return rule


def _by_phrase(report: ErrorReport, text: str, codes: list[str], status: int) -> ErrorRule | None:
    context = " ".join((text, *codes))
    unquoted = whole = text
    if status in _REQUEST_AT_FAULT:
        unquoted = "" if report.about_an_option else _QUOTED.sub(lambda m: m[1] or "…", text)
        whole = report.message.lower()
    for rule in RULES:
        if status in rule.not_under or (rule.unless and re.search(rule.unless, context)):
            continue
        pattern = _pattern(rule.phrases)
        if rule.kind in _BENCHING_KINDS and not rule.blameless:
            matches = islice(pattern.finditer(unquoted), _MOST_MATCHES)
            if any(_is_own(match, report.sent, status) for match in matches):
                return rule
        # A remedy goes by the names of the request's own fields, and changes no kind.
        elif pattern.search(whole if rule.remedy else text):
            return rule
    return None


def _is_own(match: re.Match[str], sent: SentRequest, status: int) -> bool:
    """Whether the phrase is the provider's own, and not an unmarked quotation of the request."""
    opens = match.start() <= _OPENING_CHARACTERS and match.string[0].isalpha()
    return opens or status in _ACCOUNT_AT_FAULT or not sent.contains(match[0])


@cache
def _pattern(phrases: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(phrases))


def _by_status(report: ErrorReport, status: int, asked_wait: float | None) -> ErrorRule:
    if status == 404 and report.about_an_option:
        return ErrorRule(kind="invalid_request")  # What is missing is not the model.
    if status == 402 and asked_wait is not None:
        return ErrorRule(kind="rate_limit")
    return ErrorRule(kind=STATUSES.get(status, "invalid_request" if status < 500 else "server"))
