import pytest

from atlas_core.agents.tools import Toolbox, describe_failure
from atlas_core.messages import ToolCall
from atlas_core.settings import Settings
from atlas_core.store.database import Database


class Bench:
    """A toolbox whose tools are called as the run loop calls them."""

    key = "a-provider-key-4711"

    def __init__(self, db, home):
        self.settings = Settings()
        self.toolbox = Toolbox(
            db=db,
            home=home,
            settings=lambda: self.settings,
            secrets=lambda: [self.key],
            own_secrets=lambda: [self.key],
        )
        self.context = self.toolbox.context(user="ana", conversation="c1")

    async def find(self, item):
        (found,) = (await self.toolbox.resolve([item])).values()
        return found

    async def problem(self, item, /, **arguments):
        found = await self.find(item)
        return await found.validate(ToolCall("id", found.spec.name, arguments), self.context)

    async def use(self, item, /, **arguments):
        """What the model would be told."""
        found = await self.find(item)
        try:
            return await self.problem(found, **arguments) or await found.run(
                arguments, self.context
            )
        except Exception as error:
            return describe_failure(error, self.context).text


@pytest.fixture
async def bench(sqlite_location):
    db = Database(sqlite_location)
    bench = Bench(db, sqlite_location.home)
    yield bench
    await bench.toolbox.aclose()
    db.close()
