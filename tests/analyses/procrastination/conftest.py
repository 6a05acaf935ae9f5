from functools import partial

import pytest

from earlybell.analyses.procrastination import methods
from earlybell.learn import Boruta


@pytest.fixture(autouse=True, scope="module")
def small_forests():
    """Boruta has its own tests, and its full size would make these take minutes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(methods, "Boruta", partial(Boruta, 40))
        patch.setattr(methods, "ALL_RUNS", 14)
        patch.setattr(methods, "RUNS_IN_A_FOLD", 12)
        yield
