import pytest


@pytest.fixture(scope="package", autouse=True)
def one_thread():
    """Tiny models run faster on one thread, and train to the same weights on any core count."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
