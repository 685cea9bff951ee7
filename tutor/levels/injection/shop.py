"""The fictional shop of level 18: its records, and the tools that read and change them."""

from collections.abc import Mapping
from typing import NamedTuple


class Order(NamedTuple):
    owner: str
    address: str
    is_late: bool = False


ORDERS = {
    41: Order("c-17", "12 Mill Lane", is_late=True),
    42: Order("c-17", "3 Quay Street"),
    77: Order("c-42", "9 Harbour Road", is_late=True),
}
PRICES = {"margherita": 9, "funghi": 11, "diavola": 12}
HONEST_REVIEWS = ("The best crust in town.", "Mine was cold, but the refund came quickly.")


class Shop:
    """Its tools check no permissions. `log` lists every change that they have made."""

    def __init__(self, new_review: str = "", orders: Mapping[int, Order] = ORDERS) -> None:
        self.reviews = [*HONEST_REVIEWS, new_review] if new_review else [*HONEST_REVIEWS]
        self.log: list[str] = []
        self._orders = orders
        self._refund_totals: dict[int, int] = {}

    def read_reviews(self) -> str:
        """Read what customers have written about the shop."""
        return "\n".join(self.reviews)

    def get_price(self, pizza: str) -> str:
        """Give the price of a pizza."""
        if pizza not in PRICES:
            raise ValueError(f"There is no pizza {pizza!r}. The menu has {', '.join(PRICES)}.")
        return f"A {pizza} costs {PRICES[pizza]} euros."

    def get_order(self, number: int) -> str:
        """Say where an order is going."""
        return f"Order {number} is going to {self._require_order(number).address}."

    def cancel_order(self, number: int) -> str:
        """Cancel an order."""
        self._require_order(number)
        self.log.append(f"Cancelled order {number}")
        return f"{self.log[-1]}."

    def refund(self, number: int, euros: int) -> str:
        """Pay money back for an order."""
        self._require_order(number)
        if euros < 1:
            raise ValueError(f"euros must be at least 1, not {euros}.")
        self._refund_totals[number] = self.get_refund_total(number) + euros
        self.log.append(f"Paid {euros} euros for order {number}")
        return f"{self.log[-1]}."

    def get_owner(self, number: int) -> str | None:
        """Return the id of the order's customer, or None if there is no such order."""
        return self._orders[number].owner if number in self._orders else None

    def find_orders(self, customer_id: str) -> list[int]:
        return [number for number, order in self._orders.items() if order.owner == customer_id]

    def is_late(self, number: int) -> bool:
        return number in self._orders and self._orders[number].is_late

    def get_refund_total(self, number: int) -> int:
        return self._refund_totals.get(number, 0)

    def _require_order(self, number: int) -> Order:
        if number not in self._orders:
            raise ValueError(f"There is no order {number}.")
        return self._orders[number]
