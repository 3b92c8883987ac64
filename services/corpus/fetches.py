"""The view `fetches`, which has the rows of all three tables that say something of a page.

A page that was received has its row in `documents` or `skipped`, and any other fetch in `urls`.
Files without the columns `verdict` and `target` get them here, and nowhere else.
"""

from spotcrawl.services.corpus.files.columns import PAGE_COLUMNS
from spotcrawl.topics import outcomes, skips
from spotcrawl.topics.outcomes import Outcome, Verdict

NEW = "new"  # the reason of a row of `documents`

_PAGE = ", ".join(["canonical_url", "warc_record_id", "replayed_at", *PAGE_COLUMNS])
_TARGET_IN_DETAIL = "regexp_extract(detail, '^(?:to )?(https?://[^ ]*?)[;,]?(?: |$)', 1)"


def fetches_in(documents: str, skipped: str, urls: str) -> str:
    """Each argument is SQL for the rows of that table."""
    return f"""
        select
            url, fetched_at, '{Verdict.TEXT}' as verdict, '{NEW}' as reason, id,
            true as is_extracted, true as has_page_columns, {_PAGE}
        from {documents}
        union all by name
        select
            url, fetched_at, coalesce(verdict, {_verdict_of_reason()}) as verdict, reason,
            duplicate_of as id, true as is_extracted, verdict is not null as has_page_columns,
            target, gone_after, {_PAGE}
        from {skipped}
        union all by name
        select
            url, fetched_at, coalesce(verdict, {_verdict_of_outcome()}) as verdict,
            outcome as reason, false as is_extracted, false as has_page_columns,
            {TARGET} as target, gone_after
        from {urls} where outcome <> '{Outcome.FETCHED}'
    """


# Of a row of `urls`.
TARGET = f"""
    case when outcome in ('{Outcome.REDIRECTED}', '{Outcome.ALIAS}')
    then coalesce(target, nullif({_TARGET_IN_DETAIL}, '')) end
"""


def _verdict_of_reason() -> str:
    cases = [f"when '{reason}' then '{verdict}'" for reason, verdict in skips.VERDICTS.items()]
    return f"case reason {' '.join(cases)} else '{Verdict.UNKNOWN}' end"


def _verdict_of_outcome() -> str:
    cases: list[str] = []
    for (outcome, status), verdict in outcomes.VERDICTS.items():
        if verdict and status:
            cases.insert(0, f"when outcome = '{outcome}' and status = {status} then '{verdict}'")
        elif verdict:
            cases.append(f"when outcome = '{outcome}' then '{verdict}'")
    return f"case {' '.join(cases)} else '{Verdict.UNKNOWN}' end"
