import pytest

from spotcrawl.services.settings.options import Settings
from tests.support.gcs import gcs  # noqa: F401
from tests.support.store import location, store  # noqa: F401


@pytest.fixture
def settings(store):  # noqa: F811
    return Settings(out=store.output.location)
