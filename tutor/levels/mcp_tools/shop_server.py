"""The pizza shop's MCP server. It runs as a script, so it imports nothing from `tutor`."""

import asyncio
from collections.abc import Mapping

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

# For each order number, the driver and the street. A tracker with no street never answers.
DELIVERIES = {42: ("Marco", "Mill Lane"), 43: ("Lena", None)}


def create_server(
    payments: list[str], deliveries: Mapping[int, tuple[str, str | None]] = DELIVERIES
) -> MCPServer:
    """Return a server that appends a receipt to `payments` for each refund that it pays."""
    server = MCPServer("pizza-shop", log_level=None)
    receipts_by_key: dict[str, str] = {}

    def get_delivery(number: int) -> tuple[str, str | None]:
        if number not in deliveries:
            raise ToolError(f"There is no order {number}.")
        return deliveries[number]

    @server.tool()
    def order_status(number: int) -> str:
        """Say who has an order."""
        return f"Order {number} has left with {get_delivery(number)[0]}."

    @server.tool()
    async def locate_driver(number: int) -> str:
        """Say where the driver of an order is now."""
        driver, street = get_delivery(number)
        if street is None:
            await asyncio.Event().wait()
        return f"{driver} is on {street}."

    # Async with no await, so that two concurrent calls with one key cannot both pay.
    @server.tool()
    async def refund(number: int, euros: int, idempotency_key: str = "") -> str:
        """Pay money back for an order."""
        get_delivery(number)
        if idempotency_key in receipts_by_key:
            return receipts_by_key[idempotency_key]
        payments.append(f"Payment {len(payments) + 1}: {euros} euros for order {number}.")
        if idempotency_key:
            receipts_by_key[idempotency_key] = payments[-1]
        return payments[-1]

    return server


if __name__ == "__main__":
    create_server([]).run()
