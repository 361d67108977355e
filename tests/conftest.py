import resource

import pytest

pytest.register_assert_rewrite("support")

from support import compiler  # noqa: E402
from support.tree import Tree  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def compile_cache(tmp_path_factory):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    compiler.use_cache(tmp_path_factory.mktemp("compiled"))


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path.resolve())
