"""Level 17, whose tools are on an MCP server."""

from pathlib import Path

SERVER_PATH = Path(__file__).with_name("shop_server.py")
