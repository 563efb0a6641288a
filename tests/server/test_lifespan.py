import sys

from atlas_core.server.lifespan import lifespan
from atlas_core.ui import host

TOOLS = '''
from atlas_core import tool

@tool
def order_status(order_id: int) -> str:
    """Look an order up."""
    return "shipped"
'''


async def test_the_servers_engine_has_the_users_tools_and_ends_with_it(tmp_path, monkeypatch):
    (tmp_path / "own_shop_tools.py").write_text(TOOLS)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("ATLAS_TOOLS", str(tmp_path / "own_shop_tools.py"))
    async with lifespan(None):
        engine = host.current().engine
        assert list(await engine.toolbox.resolve(["order_status"])) == ["order_status"]
    assert not engine.is_open
