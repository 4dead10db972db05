import pytest


@pytest.fixture(params=["glibc", "jemalloc"])
def allocator(request):
    return request.param
