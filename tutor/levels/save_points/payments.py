"""The rule that every exercise of this level shares: a refund is paid once."""

from typing import Any

from tutor.course import Wrong

PIZZA_PRICE = 12  # euros


def get_notebook_value(answer: Any, name: str) -> Any:
    """Return a global of the notebook that defines `answer`, or None."""
    return getattr(answer, "__globals__", {}).get(name)


def check_payment_count(payment_count: int, max_count: int = 1) -> Wrong | None:
    """`payment_count` is the number of calls of the notebook's `pay_out`."""
    if payment_count <= max_count:
        return None
    if max_count == 0:
        return Wrong(
            "This refund was paid already, and `pay_out` ran again. Read the reply from "
            "`last_result(config)`, which runs no node."
        )
    return Wrong(
        f"`pay_out` ran {payment_count} times for one refund. Each call is a payment, even if its "
        "result is discarded or belongs to a fork or another run. Let it run once."
    )
