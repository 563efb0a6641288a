import pytest

from atlas_core.store.log.writer import LogWriter


@pytest.fixture
def writer(database):
    writer = LogWriter(database)
    yield writer
    writer.close()


@pytest.fixture
def write(writer):
    def write(*events):
        for event in events:
            writer(event)
        assert writer.flush(timeout=120)

    return write
